#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {

/// Asks `done` until it says yes. MPI's own waits spin, which would charge an idle rank a whole
/// core; this one soon sleeps, and overshoots by about an eighth of the wait at most.
template <class Done>
void wait_until(Done done) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Timed timed(Activity::waiting);
  const auto start = Clock::now();
  while (!done()) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > 50us) std::this_thread::sleep_for(std::min<Clock::duration>(waited / 8, 10ms));
  }
}

}  // namespace echofield::workflows
