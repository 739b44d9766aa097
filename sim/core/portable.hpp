#pragma once

#include <cmath>

/// Marks a function that kernels call, in headers that must not include Kokkos.
#ifdef __CUDACC__
#define ECHOFIELD_KERNEL __host__ __device__ __forceinline__
#else
#define ECHOFIELD_KERNEL inline __attribute__((always_inline))
#endif

namespace echofield {

inline constexpr double kPi = 3.14159265358979323846;

// The standard library's versions take references and are not callable on a GPU.
template <class T>
ECHOFIELD_KERNEL T min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
ECHOFIELD_KERNEL T max(T a, T b) {
  return a > b ? a : b;
}
template <class T>
ECHOFIELD_KERNEL T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}

/// The last bits of the C library's atan2f and asinf depend on its version, so a CPU takes doubles.
#ifdef __CUDA_ARCH__
using ForAngles = float;
#else
using ForAngles = double;
#endif
ECHOFIELD_KERNEL float arctangent(float y, float x) {
  return static_cast<float>(std::atan2(ForAngles{y}, ForAngles{x}));
}
ECHOFIELD_KERNEL float arcsine(float x) { return static_cast<float>(std::asin(ForAngles{x})); }

template <class T>
ECHOFIELD_KERNEL constexpr T divide_up(T count, T size) {
  return (count + size - 1) / size;
}

}  // namespace echofield
