#pragma once

/// Elementary functions of packs. They are series, so every build gives the same bits, and are good
/// to a few parts in a million.

#include "sim/core/bands.hpp"
#include "sim/core/pack.hpp"

namespace echofield {

/// One value for each octave.
using Bands = Pack<float, kBands>;

inline constexpr float kDecibelsPerOctave = 3.01029996F;  ///< 10 log10(2)
inline constexpr float kLog2OfE = 1.44269504F;

/// For positive, normal numbers; zero gives -127.
template <int N>
ECHOFIELD_KERNEL Pack<float, N> log2(Pack<float, N> x) {
  constexpr std::int32_t kRootHalf = 0x3f3504f3;
  const auto bits = x.template bits_as<std::int32_t>();
  const auto exponent = (bits - kRootHalf) >> 23;
  const auto mantissa = (bits - exponent * (1 << 23)).template bits_as<float>();
  // ln m = 2 artanh((m - 1) / (m + 1))
  const auto s = (mantissa - 1.0F) / (mantissa + 1.0F);
  const auto s2 = s * s;
  const auto series = fma(fma(fma(s2, 1.0F / 7, 1.0F / 5), s2, 1.0F / 3), s2, 1.0F);
  return fma(s * series, 2 * kLog2OfE, exponent.template as<float>());
}

/// Zero below 2^-125.
template <int N>
ECHOFIELD_KERNEL Pack<float, N> exp2(Pack<float, N> x) {
  using P = Pack<float, N>;
  const P bounded = min(max(x, P(-126)), P(126));
  const auto biased = (bounded + 127.5F).template as<std::int32_t>();
  const P y = (bounded - (biased - 127).template as<float>()) * (1 / kLog2OfE);
  P series = fma(fma(fma(y, 1.0F / 720, 1.0F / 120), y, 1.0F / 24), y, 1.0F / 6);
  series = fma(fma(fma(series, y, 0.5F), y, 1.0F), y, 1.0F);
  return select(x < -125.0F, P(0), series * (biased << 23).template bits_as<float>());
}

template <class T>
struct SinCos {
  T sin, cos;
};

/// Of an angle in turns, from -1/2 to 1/2. T is a float or a pack.
template <class T>
ECHOFIELD_KERNEL SinCos<T> sin_cos_turns(T turns) {
  // Series for a quarter of the angle, doubled twice.
  const T x = turns * static_cast<float>(kPi / 2);
  const T x2 = x * x;
  const T x4 = x2 * x2;
  const T s = x * ((1.0F - x2 * (1.0F / 6)) + x4 * (1.0F / 120 - x2 * (1.0F / 5040)));
  const T c = (1.0F - x2 * 0.5F) + x4 * ((1.0F / 24 - x2 * (1.0F / 720)) + x4 * (1.0F / 40320));
  const T s2 = 2.0F * s * c;
  const T c2 = 1.0F - 2.0F * s * s;
  return {2.0F * s2 * c2, 1.0F - 2.0F * s2 * s2};
}

}  // namespace echofield
