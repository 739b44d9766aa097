#pragma once

/// Moves values between lanes.

#include <utility>

#include "sim/core/pack.hpp"

namespace echofield {

#ifdef ECHOFIELD_GPU_LAYOUT

#define ECHOFIELD_UNROLL_LANES

ECHOFIELD_KERNEL Lanes reversed(Lanes a) { return a; }
ECHOFIELD_KERNEL void transpose(Lanes (&/*rows*/)[kLanes]) {}

#else

/// Before a loop over lanes, so that its packs stay in registers.
#define ECHOFIELD_UNROLL_LANES _Pragma("GCC unroll 16")

/// Lane i of the result is lane `Choose(i)` of a and b, taken end to end.
template <int (*Choose)(int, int), int N, int... I>
ECHOFIELD_KERNEL Pack<float, N> shuffle(Pack<float, N> a, Pack<float, N> b,
                                        std::integer_sequence<int, I...> /*lanes*/) {
  a.v = __builtin_shufflevector(a.v, b.v, Choose(I, N)...);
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

#endif

}  // namespace echofield
