#include "io/staging/claim.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <condition_variable>
#include <cstring>
#include <map>
#include <random>
#include <vector>

#include "io/staging/checksums.hpp"
#include "io/staging/host_name.hpp"
#include "io/text/faults.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A claim is called .echofield-claim.HOST.TOKEN.PARTY, which says all without being opened.
constexpr std::string_view kClaimPrefix = ".echofield-claim.";

std::string prefix_of_this_host() {
  const HostName name = host_name();
  return fmt::format("{}{:016x}.", kClaimPrefix, checksum_of(std::as_bytes(std::span(name))));
}

std::vector<fs::path> claims_in(const fs::path& folder) {
  std::vector<fs::path> claims;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().filename().native().starts_with(kClaimPrefix)) claims.push_back(at->path());
  }
  return claims;
}

/// By the file system's clock, and not from a cache: opening a file makes NFS ask its server.
std::chrono::nanoseconds touched_at(const Descriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return std::chrono::seconds(status.st_mtim.tv_sec) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

enum class Holder { gone, alive, unknown };

/// As far as a lock tells. A claim whose holder has gone is removed.
Holder ask_lock(const fs::path& claim, const Descriptor& file) {
  if (!file.is_open()) return errno == ENOENT ? Holder::gone : Holder::alive;
  if (flock(file.get(), LOCK_SH | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? Holder::alive : Holder::unknown;
  if (!claim.filename().native().starts_with(prefix_of_this_host())) return Holder::unknown;
  unlink(claim.c_str());
  return Holder::gone;
}

/// Watches other runs' claims until it knows whether they live.
class Rivals {
 public:
  explicit Rivals(std::chrono::milliseconds patience) : patience_(patience) {}

  /// `now` is by the file system's clock.
  Holder holder_of(const fs::path& claim, std::chrono::nanoseconds now) {
    const Descriptor file(claim, O_RDONLY | O_NOFOLLOW);
    if (const Holder known = ask_lock(claim, file); known != Holder::unknown) return known;
    const auto touched = touched_at(file);
    const Seen first = seen_.try_emplace(claim, Seen{touched, Clock::now()}).first->second;
    if (touched != first.touched) return Holder::alive;
    if (now - touched < patience_ && Clock::now() - first.at < patience_) return Holder::unknown;
    unlink(claim.c_str());
    return Holder::gone;
  }

 private:
  struct Seen {
    std::chrono::nanoseconds touched;
    Clock::time_point at;
  };
  std::chrono::milliseconds patience_;
  std::map<fs::path, Seen> seen_;
};

}  // namespace

// Each run shows its claim before it looks for others, so of two at least one sees the other. That
// one steps back, and tries again after a random time.
Claim::Claim(const fs::path& folder, const fs::path& shown, const std::string& party,
             std::chrono::milliseconds patience)
    : shown_(shown) {
  // The ranks of a run that was killed can take a moment to go.
  const auto deadline = Clock::now() + patience / 10;
  std::random_device random;
  Rivals rivals(patience);
  while (true) {
    const fs::path own =
        folder / fmt::format("{}{:08x}.{}", prefix_of_this_host(), random(), party);
    name_.emplace(own);
    if (!file_.emplace(own, O_CREAT | O_EXCL | O_RDWR).is_open())
      fail(folder, fmt::format("cannot write to it: {}", std::strerror(errno)));
    flock(file_->get(), LOCK_EX);

    // Until it was locked, another run could take it for a dead one's.
    bool is_free = fs::exists(own), is_held = false;
    for (const fs::path& claim : claims_in(folder)) {
      if (claim == own || (!party.empty() && claim.extension() == own.extension())) continue;
      const Holder holder = rivals.holder_of(claim, touched_at(*file_));
      is_free &= holder == Holder::gone;
      is_held |= holder == Holder::alive;
    }
    if (is_free) break;
    name_.reset();
    file_.reset();
    if (is_held && Clock::now() > deadline) fail(shown, "another run is writing to it");
    std::this_thread::sleep_for(20ms + 1ms * (random() % 60));
  }

  toucher_ = std::jthread([file = file_->get(), patience](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, patience / 15, [&] { return stop.stop_requested(); }))
      futimens(file, nullptr);
  });
}

void Claim::confirm() const {
  if (!Descriptor(name_->path(), O_RDONLY).is_open())
    fail(shown_, "another run took it over while this one stood still; run the command again");
}

void Claim::sweep(const fs::path& folder) {
  for (const fs::path& claim : claims_in(folder))
    ask_lock(claim, Descriptor(claim, O_RDONLY | O_NOFOLLOW));
}

}  // namespace echofield::io
