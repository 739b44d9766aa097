#pragma once

/// The one header that includes Kokkos, for files named *_kernels.cpp. It holds whatever differs
/// between Kokkos 3.4 and 4.7.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "sim/core/portable.hpp"

namespace echofield {

using Range = Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>>;

/// Runs `kernel(i)` for i in 0 .. count - 1.
template <class Kernel>
void launch(const char* label, std::int64_t count, const Kernel& kernel) {
  Kokkos::parallel_for(label, Range(0, count), kernel);
}

/// Runs `kernel(i, partial)` and returns the sum. Only integer sums are free of the thread count.
template <class T, class Kernel>
T launch_sum(const char* label, std::int64_t count, const Kernel& kernel) {
  T sum{};
  Kokkos::parallel_reduce(label, Range(0, count), kernel, sum);
  return sum;
}

/// Runs `kernel(i, largest)` and returns the largest.
template <class T, class Kernel>
T launch_max(const char* label, std::int64_t count, const Kernel& kernel) {
  T largest{};
  Kokkos::parallel_reduce(label, Range(0, count), kernel, Kokkos::Max<T>(largest));
  return largest;
}

/// Runs `kernel(i, partial, is_final)` as a prefix sum.
template <class Kernel>
void launch_scan(const char* label, std::int64_t count, const Kernel& kernel) {
  Kokkos::parallel_scan(label, Range(0, count), kernel);
}

}  // namespace echofield
