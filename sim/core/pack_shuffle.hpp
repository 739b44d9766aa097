#pragma once

/// Moves values between lanes.

#include <utility>

#include "sim/core/pack.hpp"

namespace echofield {

#ifdef ECHOFIELD_GPU_LAYOUT

#define ECHOFIELD_UNROLL_LANES

ECHOFIELD_KERNEL Lanes reversed(Lanes a) { return a; }
ECHOFIELD_KERNEL void transpose(Lanes (&/*rows*/)[kLanes]) {}

template <class Address>
ECHOFIELD_KERNEL void gather_quads(const Address& address, Lanes* columns) {
  memcpy(static_cast<void*>(columns), address(0), 4 * sizeof(float));
}
template <class Address>
ECHOFIELD_KERNEL void scatter_quads(const Lanes* columns, const Address& address) {
  memcpy(static_cast<void*>(address(0)), columns, 4 * sizeof(float));
}

#else

/// Before a loop over lanes, so that its packs stay in registers.
#define ECHOFIELD_UNROLL_LANES _Pragma("GCC unroll 16")

/// Lane i of the result is lane `Choose(i)` of a and b, taken end to end.
template <int (*Choose)(int, int), int N, int... I>
ECHOFIELD_KERNEL Pack<float, N> shuffle(Pack<float, N> a, Pack<float, N> b,
                                        std::integer_sequence<int, I...> /*lanes*/) {
#ifdef __clang__
  a.v = __builtin_shufflevector(a.v, b.v, Choose(I, N)...);
#else
  a.v = __builtin_shuffle(a.v, b.v, typename Pack<std::int32_t, N>::Vector{Choose(I, N)...});
#endif
  return a;
}
constexpr int from_the_end(int lane, int lanes) { return lanes - 1 - lane; }
constexpr int low_halves(int lane, int lanes) { return lane / 2 + lane % 2 * lanes; }
constexpr int high_halves(int lane, int lanes) { return low_halves(lane, lanes) + lanes / 2; }

ECHOFIELD_KERNEL Lanes reversed(Lanes a) {
  return shuffle<from_the_end>(a, a, std::make_integer_sequence<int, kLanes>());
}

/// Swaps the rows and lanes of a square, by repeated perfect shuffles.
ECHOFIELD_KERNEL void transpose(Lanes (&rows)[kLanes]) {
  constexpr std::make_integer_sequence<int, kLanes> kEach;
#pragma GCC unroll 4
  for (int step = 1; step < kLanes; step *= 2) {
    Lanes next[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = shuffle<low_halves>(rows[i], rows[i + kLanes / 2], kEach);
      next[2 * i + 1] = shuffle<high_halves>(rows[i], rows[i + kLanes / 2], kEach);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
}

using Quad = Pack<float, 4>;
constexpr int low_pairs(int lane, int lanes) { return lane / 4 * 4 + low_halves(lane % 4, lanes); }
constexpr int high_pairs(int lane, int lanes) { return low_pairs(lane, lanes) + 2; }

/// Swaps the rows and lanes of each square of four.
ECHOFIELD_KERNEL void transpose_quads(Lanes* rows) {
  constexpr std::make_integer_sequence<int, kLanes> kEach;
#pragma GCC unroll 2
  for (int step = 0; step < 2; ++step) {
    const Lanes a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    rows[0] = shuffle<low_pairs>(a, c, kEach);
    rows[1] = shuffle<high_pairs>(a, c, kEach);
    rows[2] = shuffle<low_pairs>(b, d, kEach);
    rows[3] = shuffle<high_pairs>(b, d, kEach);
  }
}

/// Fills four packs from the four floats at each `address(lane)`.
template <class Address>
ECHOFIELD_KERNEL void gather_quads(const Address& address, Lanes* columns) {
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const auto quad = [&](int lane) {
      Quad::Vector values;
      memcpy(&values, address(lane), sizeof(values));
      return values;
    };
#if defined(ECHOFIELD_AVX512)
    const __m512 two = _mm512_insertf32x4(_mm512_castps128_ps512(quad(i)), quad(i + 4), 1);
    columns[i].v = _mm512_insertf32x4(_mm512_insertf32x4(two, quad(i + 8), 2), quad(i + 12), 3);
#elif defined(ECHOFIELD_AVX)
    columns[i].v = _mm256_set_m128(quad(i + 4), quad(i));
#else
    columns[i].v = quad(i);
#endif
  }
  transpose_quads(columns);
}

/// The reverse. Lanes are stored in order, so that they may share an address.
template <class Address>
ECHOFIELD_KERNEL void scatter_quads(const Lanes* columns, const Address& address) {
  Lanes rows[4] = {columns[0], columns[1], columns[2], columns[3]};
  transpose_quads(rows);
  ECHOFIELD_UNROLL_LANES
  for (int lane = 0; lane < kLanes; ++lane) {
    memcpy(static_cast<void*>(address(lane)),
           reinterpret_cast<const char*>(rows + lane % 4) + lane / 4 * sizeof(Quad), sizeof(Quad));
  }
}

#endif

/// From each `address(lane)`, where a Vec3f and four more bytes may be read.
template <class Address>
ECHOFIELD_KERNEL Pack3<kLanes> gather_points(const Address& address) {
  Lanes columns[4];
  gather_quads(address, columns);
  return {columns[0], columns[1], columns[2]};
}

}  // namespace echofield
