#pragma once

/// The one header that includes Kokkos, for files named *_kernels.cpp. It holds whatever differs
/// between Kokkos 3.4 and 4.7.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "sim/core/device.hpp"
#include "sim/core/device_cuda.hpp"
#include "sim/core/device_events.hpp"
#include "sim/core/emulated_memory.hpp"
#include "sim/core/emulated_workers.hpp"
#include "sim/core/portable.hpp"
#include "sim/core/recording.hpp"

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
inline constexpr bool kEmulated = device::kKind == device::Kind::emulated;
/// Whether several threads may run the items of one launch.
inline constexpr bool kThreaded = kEmulated || !kSerial;

// Atomic among the threads of a launch, in no order. Kokkos's own are not, if it is only Serial.

/// Returns the value before the addition.
ECHOFIELD_KERNEL std::int64_t atomic_add(std::int64_t& total, std::int64_t amount) {
#ifdef __CUDA_ARCH__
  using Bits = unsigned long long;
  return static_cast<std::int64_t>(
      atomicAdd(reinterpret_cast<Bits*>(&total), static_cast<Bits>(amount)));
#else
  if constexpr (kThreaded) return __atomic_fetch_add(&total, amount, __ATOMIC_RELAXED);
  return std::exchange(total, total + amount);
#endif
}

ECHOFIELD_KERNEL void atomic_max(std::int32_t& largest, std::int32_t value) {
#ifdef __CUDA_ARCH__
  atomicMax(&largest, value);
#else
  if constexpr (kThreaded) {
    std::int32_t seen = __atomic_load_n(&largest, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(&largest, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  } else {
    largest = max(largest, value);
  }
#endif
}

ECHOFIELD_KERNEL void atomic_or(std::uint64_t& bits, std::uint64_t more) {
#ifdef __CUDA_ARCH__
  atomicOr(reinterpret_cast<unsigned long long*>(&bits), more);
#else
  if constexpr (kThreaded) {
    __atomic_fetch_or(&bits, more, __ATOMIC_RELAXED);
  } else {
    bits |= more;
  }
#endif
}

/// Every launch through Kokkos goes through this: `start()` makes the call. Kokkos itself looks
/// for CUDA's errors only in a debug build, and never names the kernel.
template <class Start>
void checked_launch([[maybe_unused]] const char* label, const Start& start) {
#ifdef KOKKOS_ENABLE_CUDA
  try {
    start();
  } catch (const std::runtime_error& error) {
    device::cuda::fail_launch(label, error.what());
  }
  device::cuda::check_launch(label);
#else
  start();
#endif
}

/// Every policy goes through this. Otherwise Kokkos passes a kernel of 512 bytes or more through
/// one buffer of constant memory, and the host first waits for the last kernel that used it.
template <class Policy>
auto without_waiting(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Lasts for one launch of the emulated GPU.
class EmulatedLaunch {
 public:
  template <class Kernel>
  EmulatedLaunch(const char* label, [[maybe_unused]] Kernel kernel) : event_(label) {
    device::emulated::refuse_in_recording("reduce or scan");
#if defined(ECHOFIELD_EMULATE_GPU) && !defined(__clang__)
    __builtin_clear_padding(&kernel);
    device::emulated::refuse_host_pointers(label, &kernel, sizeof(kernel));
#endif
  }

  template <class Visit>
  void for_each(std::int64_t count, const Visit& visit) const {
    device::emulated::share_out(count, [&](const auto& share) { share.for_each(visit); });
  }

 private:
  device::Access access_;
  device::events::Launch event_;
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
  if constexpr (kEmulated) {
    if (device::emulated::is_recording())
      return device::emulated::record([=] { launch(label, count, kernel); });
    EmulatedLaunch(label, kernel).for_each(count, kernel);
  } else if constexpr (kSerial) {
    run_in_order(count, kernel);
  } else {
    checked_launch(label,
                   [&] { Kokkos::parallel_for(label, without_waiting(Range(0, count)), kernel); });
  }
}

/// Runs `kernel(i, largest)`, waits, and returns the largest.
template <class T, class Kernel>
T launch_max(const char* label, std::int64_t count, const Kernel& kernel) {
  T largest = Kokkos::reduction_identity<T>::max();
  if constexpr (kEmulated) {
    std::mutex mutex;
    const EmulatedLaunch launching(label, kernel);
    device::emulated::share_out(count, [&](const auto& share) {
      T own = Kokkos::reduction_identity<T>::max();
      share.for_each([&](std::int64_t i) { kernel(i, own); });
      const std::scoped_lock lock(mutex);
      largest = max(largest, own);
    });
  } else if constexpr (kSerial) {
    largest = reduce_in_order(count, kernel, largest);
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    // With a result on the host, Kokkos would do the waiting, and abort on a fault.
    static_assert(sizeof(T) <= sizeof(std::int64_t));
    using Reducer = Kokkos::Max<T, Kokkos::CudaSpace>;
    const typename Reducer::result_view_type result(static_cast<T*>(device::cuda::result()));
    checked_launch(label, [&] {
      Kokkos::parallel_reduce(label, without_waiting(Range(0, count)), kernel, Reducer(result));
    });
    device::cuda::download(&largest, result.data(), sizeof(T));
#else
    Kokkos::parallel_reduce(label, Range(0, count), kernel, Kokkos::Max<T>(largest));
#endif
  }
  if constexpr (device::kKind != device::Kind::cpu) device::events::round_trip(label);
  return largest;
}

/// Runs `kernel(i, partial, is_final)` as a prefix sum.
template <class T, class Kernel>
void launch_scan(const char* label, std::int64_t count, const Kernel& kernel) {
  if constexpr (kEmulated) {
    // In two passes, as on a GPU.
    const EmulatedLaunch launching(label, kernel);
    std::vector<T> partials(count + 1);
    launching.for_each(count, [&](std::int64_t i) { kernel(i, partials[i + 1], false); });
    std::partial_sum(partials.begin(), partials.end(), partials.begin());
    launching.for_each(count, [&](std::int64_t i) { kernel(i, partials[i], true); });
  } else if constexpr (kSerial) {
    T partial{};
    run_in_order(count, kernel, partial, true);
  } else {
    checked_launch(label,
                   [&] { Kokkos::parallel_scan(label, without_waiting(Range(0, count)), kernel); });
  }
}

}  // namespace echofield
