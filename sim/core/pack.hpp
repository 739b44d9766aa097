#pragma once

/// Short vectors for kernels: SIMD registers on a CPU, unrolled loops on a GPU. Kokkos 3.4 has
/// none.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "sim/core/vec3.hpp"

#if !defined(ECHOFIELD_GPU_LAYOUT) && defined(__AVX__)
#include <immintrin.h>
#define ECHOFIELD_AVX 1
#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define ECHOFIELD_AVX512 1
#endif
#endif

namespace echofield {

/// kWide: boxes or triangles that one ray is tested against at once.
/// kLanes: independent items that one thread carries; a GPU gives each its own thread.
#if defined(ECHOFIELD_GPU_LAYOUT)
inline constexpr int kWide = 4, kLanes = 1;
#elif defined(ECHOFIELD_AVX512)
inline constexpr int kWide = 16, kLanes = 16;
#elif defined(ECHOFIELD_AVX)
inline constexpr int kWide = 8, kLanes = 8;
#else
inline constexpr int kWide = 4, kLanes = 4;
#endif

/// Whether kernels are shaped for very many light threads.
inline constexpr bool kGpuLayout = kLanes == 1;

/// The most threads in a GPU's team. A multiprocessor holds two such, at 128 registers a thread.
inline constexpr int kWidestTeam = 256;

// ECHOFIELD_LANEWISE(out, a[i] + b[i], a.v + b.v) gives an operation lane by lane, and whole.
#define ECHOFIELD_EACH_LANE(out, lane) \
  for (int i = 0; i < N; ++i) (out).v[i] = (lane)
#ifdef ECHOFIELD_GPU_LAYOUT
#define ECHOFIELD_LANEWISE(out, lane, whole) ECHOFIELD_EACH_LANE(out, lane)
#else
#define ECHOFIELD_LANEWISE(out, lane, whole) (out).v = (whole)
#endif

#ifdef ECHOFIELD_AVX
/// For each choice among eight lanes, the numbers of those chosen, a byte each.
inline constexpr auto kChosenFirst = [] {
  std::array<std::int64_t, 256> orders{};
  for (int lanes = 0; lanes < 256; ++lanes) {
    for (int lane = 7; lane >= 0; --lane) {
      if ((lanes >> lane & 1) != 0) orders[lanes] = orders[lanes] << 8 | lane;
    }
  }
  return orders;
}();
#endif

template <class T, int N>
struct Pack {
#ifdef ECHOFIELD_GPU_LAYOUT
  alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) T v[N];
#else
  using Vector __attribute__((vector_size(N * sizeof(T)))) = T;
  Vector v;
#endif
  /// The result of a comparison: -1 where it holds, else 0.
  using Mask = Pack<std::int32_t, N>;

  Pack() = default;
  ECHOFIELD_KERNEL Pack(T value) { ECHOFIELD_LANEWISE(*this, value, value - Vector{}); }

  static ECHOFIELD_KERNEL Pack load(const T* from) {
    Pack out;
#ifdef ECHOFIELD_GPU_LAYOUT
    ECHOFIELD_EACH_LANE(out, from[i]);
#else
    std::memcpy(&out.v, from, sizeof(out.v));
#endif
    return out;
  }
  ECHOFIELD_KERNEL void store(T* to) const {
#ifdef ECHOFIELD_GPU_LAYOUT
    for (int i = 0; i < N; ++i) to[i] = v[i];
#else
    std::memcpy(to, &v, sizeof(v));
#endif
  }
  /// 0, 1, 2, ...
  static ECHOFIELD_KERNEL Pack iota() {
    Pack out{};
    ECHOFIELD_EACH_LANE(out, static_cast<T>(i));
    return out;
  }

  ECHOFIELD_KERNEL T operator[](int lane) const { return v[lane]; }
  ECHOFIELD_KERNEL void set(int lane, T value) { v[lane] = value; }

  /// Converts each value; floats are cut towards zero.
  template <class U>
  ECHOFIELD_KERNEL Pack<U, N> as() const {
    Pack<U, N> out;
    ECHOFIELD_LANEWISE(out, static_cast<U>(v[i]),
                       __builtin_convertvector(v, typename Pack<U, N>::Vector));
    return out;
  }
  /// Keeps each value's bits.
  template <class U>
  ECHOFIELD_KERNEL Pack<U, N> bits_as() const {
    static_assert(sizeof(U) == sizeof(T));
    Pack<U, N> out;
    memcpy(&out.v, &v, sizeof(v));
    return out;
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ECHOFIELD_OPERATOR(op)                               \
  friend ECHOFIELD_KERNEL Pack operator op(Pack a, Pack b) { \
    Pack out;                                                \
    ECHOFIELD_LANEWISE(out, a.v[i] op b.v[i], a.v op b.v);   \
    return out;                                              \
  }                                                          \
  ECHOFIELD_KERNEL Pack& operator op##=(Pack other) { return *this = *this op other; }
#define ECHOFIELD_COMPARISON(op)                                    \
  friend ECHOFIELD_KERNEL Mask operator op(Pack a, Pack b) {        \
    Mask out;                                                       \
    ECHOFIELD_LANEWISE(out, a.v[i] op b.v[i] ? -1 : 0, a.v op b.v); \
    return out;                                                     \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  ECHOFIELD_OPERATOR(+)
  ECHOFIELD_OPERATOR(-)
  ECHOFIELD_OPERATOR(*)
  ECHOFIELD_OPERATOR(/)
  ECHOFIELD_OPERATOR(&)
  ECHOFIELD_OPERATOR(|)
  ECHOFIELD_OPERATOR(^)
  ECHOFIELD_COMPARISON(==)
  ECHOFIELD_COMPARISON(<)
  ECHOFIELD_COMPARISON(<=)
  ECHOFIELD_COMPARISON(>)
  ECHOFIELD_COMPARISON(>=)
#undef ECHOFIELD_OPERATOR
#undef ECHOFIELD_COMPARISON

  friend ECHOFIELD_KERNEL Pack operator-(Pack a) {
    ECHOFIELD_LANEWISE(a, -a.v[i], -a.v);
    return a;
  }
  friend ECHOFIELD_KERNEL Pack operator<<(Pack a, int shift) {
    ECHOFIELD_LANEWISE(a, a.v[i] << shift, a.v << shift);
    return a;
  }
  friend ECHOFIELD_KERNEL Pack operator>>(Pack a, int shift) {
    ECHOFIELD_LANEWISE(a, a.v[i] >> shift, a.v >> shift);
    return a;
  }
  friend ECHOFIELD_KERNEL Pack select(Mask mask, Pack a, Pack b) {
    ECHOFIELD_LANEWISE(a, mask.v[i] ? a.v[i] : b.v[i], mask.v ? a.v : b.v);
    return a;
  }
  /// `b` if either is NaN; so too `max`.
  friend ECHOFIELD_KERNEL Pack min(Pack a, Pack b) {
#ifdef ECHOFIELD_AVX512
    if constexpr (is_float(16)) return of(_mm512_maskz_min_ps(0xffff, a.v, b.v));
#endif
#ifdef ECHOFIELD_AVX
    if constexpr (is_float(8)) return of(_mm256_min_ps(a.v, b.v));
#endif
    ECHOFIELD_LANEWISE(a, a.v[i] < b.v[i] ? a.v[i] : b.v[i], a.v < b.v ? a.v : b.v);
    return a;
  }
  friend ECHOFIELD_KERNEL Pack max(Pack a, Pack b) {
#ifdef ECHOFIELD_AVX512
    if constexpr (is_float(16)) return of(_mm512_maskz_max_ps(0xffff, a.v, b.v));
#endif
#ifdef ECHOFIELD_AVX
    if constexpr (is_float(8)) return of(_mm256_max_ps(a.v, b.v));
#endif
    ECHOFIELD_LANEWISE(a, a.v[i] > b.v[i] ? a.v[i] : b.v[i], a.v > b.v ? a.v : b.v);
    return a;
  }
  /// a × b + c, rounded once where the processor can.
  friend ECHOFIELD_KERNEL Pack fma(Pack a, Pack b, Pack c) {
#ifdef ECHOFIELD_AVX512
    if constexpr (is_float(16)) return of(_mm512_fmadd_ps(a.v, b.v, c.v));
#endif
#if defined(ECHOFIELD_AVX) && defined(__FMA__)
    if constexpr (is_float(8)) return of(_mm256_fmadd_ps(a.v, b.v, c.v));
#endif
    ECHOFIELD_LANEWISE(a, fmaf(a.v[i], b.v[i], c.v[i]), a.v * b.v + c.v);
    return a;
  }
  friend ECHOFIELD_KERNEL Pack sqrt(Pack a) {
#ifdef ECHOFIELD_AVX512
    if constexpr (is_float(16)) return of(_mm512_maskz_sqrt_ps(0xffff, a.v));
#endif
#ifdef ECHOFIELD_AVX
    if constexpr (is_float(8)) return of(_mm256_sqrt_ps(a.v));
#endif
    ECHOFIELD_EACH_LANE(a, sqrtf(a.v[i]));
    return a;
  }
  /// Bit i is set where lane i of `a` is no more than that of `b`.
  friend ECHOFIELD_KERNEL std::uint32_t lanes_at_most(Pack a, Pack b) {
#ifdef ECHOFIELD_AVX512
    if constexpr (is_float(16)) return _mm512_cmp_ps_mask(a.v, b.v, _CMP_LE_OQ);
#endif
#ifdef ECHOFIELD_AVX
    if constexpr (is_float(8)) return _mm256_movemask_ps(_mm256_cmp_ps(a.v, b.v, _CMP_LE_OQ));
#endif
    std::uint32_t lanes = 0;
    for (int i = 0; i < N; ++i) lanes |= std::uint32_t{a.v[i] <= b.v[i]} << i;
    return lanes;
  }
  /// Stores the chosen lanes end to end. May write all N places.
  ECHOFIELD_KERNEL void store_chosen(std::uint32_t lanes, T* to) const {
#ifdef ECHOFIELD_AVX512
    if constexpr (N == 16 && sizeof(T) == 4) {
      return _mm512_storeu_ps(to, _mm512_maskz_compress_ps(lanes, bits_as<float>().v));
    }
#elif defined(ECHOFIELD_AVX) && defined(__AVX2__)
    if constexpr (N == 8 && sizeof(T) == 4) {
      const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(kChosenFirst[lanes]));
      return _mm256_storeu_ps(reinterpret_cast<float*>(to),
                              _mm256_permutevar8x32_ps(bits_as<float>().v, order));
    }
#endif
    for (int i = 0; i < N; ++i) {
      *to = v[i];
      to += (lanes >> i) & 1;
    }
  }

 private:
  static constexpr bool is_float(int lanes) { return std::is_same_v<T, float> && N == lanes; }
  template <class Register>
  static ECHOFIELD_KERNEL Pack of(Register values) {
    Pack out;
    out.v = values;
    return out;
  }
};

using Wide = Pack<float, kWide>;
using Lanes = Pack<float, kLanes>;
using Ints = Pack<std::int32_t, kLanes>;
using Words = Pack<std::uint32_t, kLanes>;

/// Bit i is set where lane i is negative, as it is where a comparison holds.
ECHOFIELD_KERNEL std::uint32_t lanes_of(Ints mask) {
#if defined(ECHOFIELD_AVX512)
  return _mm512_movepi32_mask(__m512i(mask.v));
#elif defined(ECHOFIELD_AVX)
  return _mm256_movemask_ps(__m256(mask.v));
#else
  std::uint32_t lanes = 0;
  for (int i = 0; i < kLanes; ++i) lanes |= std::uint32_t{mask[i] < 0} << i;
  return lanes;
#endif
}
/// The reverse.
ECHOFIELD_KERNEL Ints mask_of(std::uint32_t lanes) {
  Ints bits = 0;
  for (int i = 0; i < kLanes; ++i) bits.set(i, 1 << i);
  return (bits & static_cast<std::int32_t>(lanes)) > 0;
}
/// A bit for each of the first lanes. `count` may be more than there are.
ECHOFIELD_KERNEL std::uint32_t first_lanes(int count) { return (1U << min(count, kLanes)) - 1; }

ECHOFIELD_KERNEL Lanes magnitude(Lanes a) {
  return (a.bits_as<std::int32_t>() & 0x7fffffff).bits_as<float>();
}
/// `a`, negated where `b` is negative.
ECHOFIELD_KERNEL Lanes times_sign(Lanes a, Lanes b) {
  return (a.bits_as<std::uint32_t>() ^ (b.bits_as<std::uint32_t>() & 0x80000000U)).bits_as<float>();
}

/// Combines all lanes pairwise, halving the pack each time.
template <class T, int N, class Combine>
ECHOFIELD_KERNEL T fold(Pack<T, N> a, Combine combine) {
  if constexpr (N == 1) {
    return a[0];
  } else {
    Pack<T, N / 2> halves[2];
    memcpy(static_cast<void*>(halves), &a, sizeof(a));
    return fold(combine(halves[0], halves[1]), combine);
  }
}
template <class T, int N>
ECHOFIELD_KERNEL T sum(Pack<T, N> a) {
  return fold(a, [](auto x, auto y) { return x + y; });
}
template <class T, int N>
ECHOFIELD_KERNEL T lowest(Pack<T, N> a) {
  return fold(a, [](auto x, auto y) { return min(x, y); });
}
template <class T, int N>
ECHOFIELD_KERNEL T highest(Pack<T, N> a) {
  return fold(a, [](auto x, auto y) { return max(x, y); });
}

/// The index of the lowest set bit.
ECHOFIELD_KERNEL int first_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}
ECHOFIELD_KERNEL int count_bits(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// N points or vectors.
template <int N>
struct Pack3 {
  Pack<float, N> x, y, z;

  ECHOFIELD_KERNEL Vec3f operator[](int lane) const { return {x[lane], y[lane], z[lane]}; }
  ECHOFIELD_KERNEL Pack3 operator-(Vec3f b) const { return {x - b.x, y - b.y, z - b.z}; }

  /// This plus `scale` times `other`.
  ECHOFIELD_KERNEL Pack3 plus(const Pack3& other, Pack<float, N> scale) const {
    return {fma(other.x, scale, x), fma(other.y, scale, y), fma(other.z, scale, z)};
  }
  ECHOFIELD_KERNEL Pack3 operator*(Pack<float, N> scale) const {
    return {x * scale, y * scale, z * scale};
  }

  template <class Vector>
  ECHOFIELD_KERNEL Pack<float, N> dot(const Vector& other, Pack<float, N> plus = 0) const {
    return fma(x, other.x, fma(y, other.y, fma(z, other.z, plus)));
  }
  template <class Vector>
  ECHOFIELD_KERNEL void set(int lane, const Vector& value) {
    x.set(lane, static_cast<float>(value.x));
    y.set(lane, static_cast<float>(value.y));
    z.set(lane, static_cast<float>(value.z));
  }
};

}  // namespace echofield
