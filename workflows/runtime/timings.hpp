#pragma once

#include <array>
#include <chrono>

namespace echofield::workflows {

/// Time that is none of the others counts as compute.
enum class Activity { compute, waiting, allreduce, io };
inline constexpr std::array kActivityNames{"compute", "waiting", "allreduce", "io"};

/// Seconds on the clock, by Activity.
using Timings = std::array<double, kActivityNames.size()>;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// While one lives, this thread's time goes to its activity, unless a later one lives too.
class Timed {
 public:
  explicit Timed(Activity activity) : outer_(stopwatch().switch_to(activity)) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { stopwatch().switch_to(outer_); }

  /// What this thread has spent since an earlier result of this function.
  static Timings since(const Timings& earlier = {}) {
    stopwatch().switch_to(stopwatch().current);
    Timings spent = stopwatch().totals;
    for (std::size_t i = 0; i < spent.size(); ++i) spent[i] -= earlier[i];
    return spent;
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Stopwatch {
    Timings totals{};
    Activity current = Activity::compute;
    Clock::time_point last = Clock::now();

    /// Returns the activity before.
    Activity switch_to(Activity next) {
      const Clock::time_point now = Clock::now();
      totals[static_cast<int>(current)] += std::chrono::duration<double>(now - last).count();
      last = now;
      std::swap(current, next);
      return next;
    }
  };
  static Stopwatch& stopwatch() {
    thread_local Stopwatch mine;
    return mine;
  }

  Activity outer_;
};

}  // namespace echofield::workflows
