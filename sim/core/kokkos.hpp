#pragma once

/// The one header that includes Kokkos, for files named *_kernels.cpp. It holds whatever differs
/// between Kokkos 3.4 and 4.7.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "sim/core/device.hpp"
#include "sim/core/emulated_memory.hpp"
#include "sim/core/portable.hpp"

namespace echofield {

inline void start_kokkos([[maybe_unused]] int gpu) {
#ifdef KOKKOS_ENABLE_CUDA
  Kokkos::initialize(Kokkos::InitializationSettings().set_device_id(gpu));
#elif KOKKOS_VERSION >= 30700
  // Its warnings are of unbound threads, and ranks are left unbound on purpose.
  Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
#else
  Kokkos::initialize();
#endif
}

/// Blocks of at most 128 threads leave each thread all the registers that it can address.
using Range = Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>, Kokkos::LaunchBounds<128, 1>>;

/// Serial Kokkos has one scratch area, or one mutex, for all threads. Its launches are therefore
/// plain loops here, which several threads can run at once.
#ifdef KOKKOS_ENABLE_SERIAL
inline constexpr bool kSerial = std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::Serial>;
#else
inline constexpr bool kSerial = false;
#endif

/// Lasts for one launch.
struct Launching {
  device::Access access;

  template <class Kernel>
  Launching([[maybe_unused]] const char* label, [[maybe_unused]] Kernel kernel) {
#if defined(ECHOFIELD_EMULATE_GPU) && !defined(__clang__)
    __builtin_clear_padding(&kernel);
    device::emulated::refuse_host_pointers(label, &kernel, sizeof(kernel));
#endif
  }
};

/// Out of line, so that a profile names each kernel.
template <class Kernel, class... Rest>
__attribute__((noinline)) void run_in_order(std::int64_t count, const Kernel kernel,
                                            Rest&&... rest) {
  for (std::int64_t i = 0; i < count; ++i) kernel(i, rest...);
}

/// Copies, unlike references, cannot alias what the kernel writes, and so stay in registers.
template <class Kernel, class T>
__attribute__((noinline)) T reduce_in_order(std::int64_t count, const Kernel& kernel, T value) {
  const Kernel own = kernel;
  for (std::int64_t i = 0; i < count; ++i) own(i, value);
  return value;
}

/// Runs `kernel(i)` for i in 0 .. count - 1.
template <class Kernel>
void launch(const char* label, std::int64_t count, const Kernel& kernel) {
  const Launching launching(label, kernel);
  if constexpr (kSerial) {
    run_in_order(count, kernel);
  } else {
    Kokkos::parallel_for(label, Range(0, count), kernel);
  }
}

/// Runs `kernel(i, largest)`, waits, and returns the largest.
template <class T, class Kernel>
T launch_max(const char* label, std::int64_t count, const Kernel& kernel) {
  const Launching launching(label, kernel);
  T largest = Kokkos::reduction_identity<T>::max();
  if constexpr (kSerial) {
    largest = reduce_in_order(count, kernel, largest);
  } else {
    Kokkos::parallel_reduce(label, Range(0, count), kernel, Kokkos::Max<T>(largest));
  }
  return largest;
}

/// Runs `kernel(i, partial, is_final)` as a prefix sum.
template <class T, class Kernel>
void launch_scan(const char* label, std::int64_t count, const Kernel& kernel) {
  const Launching launching(label, kernel);
  if constexpr (kSerial) {
    T partial{};
    run_in_order(count, kernel, partial, true);
  } else {
    Kokkos::parallel_scan(label, Range(0, count), kernel);
  }
}

}  // namespace echofield
