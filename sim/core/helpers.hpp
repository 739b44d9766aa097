#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield {

/// How many things to give the device together. A GPU gets many for each wait; a CPU has no waits
/// to save, and one at a time stays in its cache.
constexpr std::size_t at_once(std::size_t on_gpu) {
  return device::kKind == device::Kind::cpu ? 1 : on_gpu;
}

/// Threads for the host's work, on the cores that a GPU leaves idle. Several threads may give them
/// work at once.
class Helpers {
 public:
  explicit Helpers(int count);
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  /// Callers then do their own work.
  static Helpers& none();
  bool empty() const { return threads_.empty(); }

  /// Begins `work`. Without threads, it runs when its result is asked for.
  std::future<void> start(std::function<void()> work);

  /// Calls `work(i)` for i in 0 .. count - 1, on this thread too, and waits for all. If some throw,
  /// it throws what the first item did.
  void share(std::size_t count, const std::function<void(std::size_t)>& work);

  /// Likewise, and returns the results in order.
  template <class Work>
  auto collect(std::size_t count, const Work& work) {
    using Result = std::invoke_result_t<Work, std::size_t>;
    std::vector<std::optional<Result>> places(count);
    share(count, [&](std::size_t i) { places[i].emplace(work(i)); });
    std::vector<Result> results;
    results.reserve(count);
    for (std::optional<Result>& place : places) results.push_back(std::move(*place));
    return results;
  }

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::packaged_task<void()>> queue_;
  std::vector<std::jthread> threads_;  ///< last, since they use the rest
};

}  // namespace echofield
