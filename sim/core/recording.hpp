#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "sim/core/device.hpp"

namespace echofield::device {

/// Launches that are captured once and run often: a CUDA graph, or the emulated GPU's list of them.
/// They keep the addresses and arguments that they were given.
class Recording {
 public:
  /// Not on a CPU, nor under a Kokkos Tools library on a GPU, for which every launch waits.
  static bool is_possible();

  /// Captures what `work` launches, copies within the device or zeroes, and runs none of it. It
  /// must not allocate, free, upload, wait, reduce or scan, and no other thread may launch
  /// meanwhile.
  explicit Recording(const std::function<void()>& work);
  ~Recording();

  /// In the order of the kernels. The memory that it names must not have been freed.
  void replay() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How many arrays a GPU has freed. While this stays the same, every recording's memory is there.
std::uint64_t releases();
void count_release();

/// Runs host code that stands in for a kernel, where the device is a CPU. A recording keeps `work`,
/// which must therefore hold its arguments by value.
void stand_in(const char* label, const std::function<void()>& work);

namespace emulated {

/// Whether this thread is making a recording.
bool is_recording();
void record(std::function<void()> launch);
/// Throws if it is. `action` completes "cannot ...".
void refuse_in_recording(const char* action);

}  // namespace emulated
}  // namespace echofield::device
