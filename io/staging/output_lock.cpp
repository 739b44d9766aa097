#include "io/staging/output_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "io/staging/checksums.hpp"
#include "io/staging/descriptor.hpp"
#include "io/staging/host_name.hpp"
#include "io/staging/temporary.hpp"
#include "io/text/faults.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kHidden = ".echofield-";

/// One attempt to lock a file, which holds the name of its holder's host.
class LockFile {
 public:
  enum class Result { taken, busy, unsupported, unwritable };

  LockFile(const fs::path& path, int flags) : file_(path, flags | O_RDWR | O_NOFOLLOW) {
    if (!file_.is_open()) return;
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
      result_ = errno == EWOULDBLOCK ? Result::busy : Result::unsupported;
      return;
    }
    // Its last holder may have removed it since it was opened.
    struct stat opened {
    }, named{};
    const bool is_named = fstat(file_.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
                          opened.st_ino == named.st_ino;
    result_ = is_named ? Result::taken : Result::busy;
  }

  Result result() const { return result_; }
  bool is_from_this_host() const {
    HostName name{};
    return pread(file_.get(), name.data(), name.size(), 0) > 0 && name == host_name();
  }
  /// A full disk is reported when the output itself is written.
  void sign() const {
    [[maybe_unused]] const ssize_t count =
        pwrite(file_.get(), host_name().data(), sizeof(HostName), 0);
  }

 private:
  Descriptor file_;
  Result result_ = Result::unwritable;
};

/// Tells one file from the next that is renamed to its name. It is 0 if there is none.
ino_t inode_of(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Removes the staged files under `own`, which is held, and under other locks that are free.
void remove_leftovers(const fs::path& own) {
  std::vector<fs::path> locks, staged;
  std::error_code error;
  for (fs::directory_iterator at(own.parent_path(), error), end; !error && at != end;
       at.increment(error)) {
    if (!at->path().filename().native().starts_with(kHidden)) continue;
    if (at->path().extension() == ".lock" && at->path() != own) locks.push_back(at->path());
    if (at->path().extension() == ".partial") staged.push_back(at->path());
  }
  const auto remove_under = [&](const fs::path& lock) {
    for (const fs::path& path : staged) {
      if (path.stem().stem() == lock.stem()) fs::remove_all(path, error);
    }
  };
  remove_under(own);
  for (const fs::path& path : staged) {
    // Without a lock, only its age tells that no run is at work on it.
    if (fs::exists(path.parent_path() / path.stem().replace_extension(".lock"), error)) continue;
    const auto written = fs::last_write_time(path, error);
    if (!error && fs::file_time_type::clock::now() - written > 24h) fs::remove_all(path, error);
  }
  for (const fs::path& path : locks) {
    // Some cluster file systems keep a lock to the host that took it.
    const LockFile lock(path, 0);
    if (lock.result() != LockFile::Result::taken || !lock.is_from_this_host()) continue;
    remove_under(path);
    fs::remove(path, error);
  }
}

}  // namespace

class OutputLock::Held {
 public:
  Held(const fs::path& output, const fs::path& path) {
    // The ranks of a run that was killed can take a moment to go.
    const auto deadline = std::chrono::steady_clock::now() + 3s;
    const ino_t before = inode_of(output);
    const auto refuse = [&] { fail(output, "another run is writing to it"); };
    while (file_.emplace(path, O_CREAT).result() == LockFile::Result::busy) {
      if (std::chrono::steady_clock::now() > deadline) refuse();
      std::this_thread::sleep_for(20ms);
    }
    if (file_->result() == LockFile::Result::unwritable)
      fail(output, fmt::format("cannot write it: {}", std::strerror(errno)));
    name_.emplace(path);
    if (inode_of(output) != before) refuse();
    if (file_->result() == LockFile::Result::unsupported) return;
    file_->sign();
    remove_leftovers(path);
  }

  const fs::path& path() const { return name_->path(); }

 private:
  std::optional<LockFile> file_;
  std::optional<Temporary> name_;  ///< last, so that it is removed while it is locked
};

OutputLock::OutputLock(const fs::path& output) {
  std::error_code error;
  fs::path folder = output.has_parent_path() ? output.parent_path() : ".";
  fs::create_directories(folder, error);
  if (!error) folder = fs::canonical(folder, error);
  if (error) fail(output, fmt::format("cannot write it: {}", error.message()));
  const std::string name = output.filename();
  const fs::path path =
      folder / fmt::format("{}{:016x}.lock", kHidden, checksum_of(std::as_bytes(std::span(name))));

  static std::mutex mutex;
  static std::map<fs::path, std::weak_ptr<const Held>> held;
  const std::scoped_lock guard(mutex);
  std::erase_if(held, [](const auto& entry) { return entry.second.expired(); });
  held_ = held[path].lock();
  if (!held_) held[path] = held_ = std::make_shared<const Held>(output, path);
}

fs::path OutputLock::staging_name() const {
  return fs::path(held_->path())
      .replace_extension(fmt::format("{:08x}.partial", std::random_device()()));
}

}  // namespace echofield::io
