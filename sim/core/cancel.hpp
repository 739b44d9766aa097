#pragma once

#include <atomic>
#include <functional>
#include <stdexcept>

namespace echofield {

struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled") {}
};

/// Tracing on this thread throws Cancelled soon after any thread sets the flag that this points to.
const std::atomic<bool>*& cancel_flag();
/// It also calls this, if it is set, which may throw what it likes.
std::function<void()>& cancel_check();

inline void throw_if_cancelled() {
  if (cancel_check()) cancel_check()();
  if (cancel_flag() != nullptr && *cancel_flag()) throw Cancelled();
}

}  // namespace echofield
