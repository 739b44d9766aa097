#include "sim/core/emulated_workers.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "tests/support/catch.hpp"

using namespace echofield::device::emulated;

TEST_CASE("an emulated launch takes each item once") {
  const std::int64_t count = GENERATE(0, 1, 2, 63, 64, 65, 210, 4096, 30'030);
  std::vector<std::atomic<int>> visits(count);
  for (int launch = 0; launch < 5; ++launch) {
    share_out(count, [&](const Share& share) {
      share.for_each([&](std::int64_t item) { ++visits.at(item); });
    });
  }
  CHECK(std::count(visits.begin(), visits.end(), 5) == count);
}

TEST_CASE("emulated launches take their items in different orders") {
  std::mutex mutex;
  std::set<std::int64_t> strides;
  for (int launch = 0; launch < 10; ++launch) {
    share_out(1'000'000, [&](const Share& share) {
      const std::scoped_lock lock(mutex);
      strides.insert(share.stride);
    });
  }
  CHECK(strides.size() > 5);
}

TEST_CASE("an emulated launch runs on several threads at once") {
  std::mutex mutex;
  std::condition_variable came;
  std::set<std::thread::id> threads;
  share_out(4, [&](const Share&) {
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    came.notify_all();
    // The limit only keeps a failure from hanging.
    came.wait_for(lock, std::chrono::seconds(30), [&] { return threads.size() == 4; });
  });
  CHECK(threads.size() == 4);
}
