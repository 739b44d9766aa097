#include "sim/core/upload_ring.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;

namespace {

/// Copies as late as a stream may: only when the host waits.
struct LateStream {
  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
  };
  std::vector<Copy> queued;
  std::array<std::size_t, device::UploadRing<LateStream>::kParts> marks{};
  std::size_t done = 0;
  int waits = 0;

  void copy(void* to, const void* from, std::size_t bytes) { queued.push_back({to, from, bytes}); }
  void mark(int part) { marks.at(part) = queued.size(); }
  void await(int part) {
    waits += int{done < marks.at(part)};
    run_until(marks.at(part));
  }
  void run_until(std::size_t end) {
    for (; done < end; ++done) std::memcpy(queued[done].to, queued[done].from, queued[done].bytes);
  }
};

}  // namespace

TEST_CASE("uploads arrive whole, however late the device reads them") {
  static constexpr std::size_t kRingBytes = 800;
  const auto size = GENERATE(as<std::size_t>(), 1, 37, 100, 101, kRingBytes, 3 * kRingBytes + 1);
  std::vector<char> pinned(kRingBytes), on_device(size * (5 * kRingBytes / size + 2)), sent;
  LateStream stream;
  device::UploadRing ring(stream, pinned);
  std::vector<char> source(size);
  while (sent.size() < on_device.size()) {
    for (std::size_t i = 0; i < size; ++i)
      source[i] = static_cast<char>(Random(sent.size()).stream(i).key());
    ring.upload(on_device.data() + sent.size(), source.data(), size);
    sent.insert(sent.end(), source.begin(), source.end());
    if (sent.size() <= kRingBytes) REQUIRE(stream.waits == 0);
  }
  stream.run_until(stream.queued.size());
  CHECK(on_device == sent);
  CHECK(stream.waits > 0);
}
