#pragma once

/// The cells of time and direction in which the tail's energy is kept.

#include <cstdint>
#include <cstring>

#include "sim/core/pack_math.hpp"
#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// Time counts from the straight-line delay between source and receiver. Bins last 1 ms at first;
/// from 16 ms on there are 16 to each doubling of time, as in a float with four bits of mantissa.
inline constexpr int kMaxBins = 192;  // 32.768 s
inline constexpr std::int32_t kBitsOf16 = 0x41800000;

template <int N>
ECHOFIELD_KERNEL Pack<std::int32_t, N> bin_at(Pack<float, N> time_ms) {
  using P = Pack<float, N>;
  const auto early = min(max(time_ms, P(0)), P(16)).template as<std::int32_t>();
  return early + ((max(time_ms, P(16)).template bits_as<std::int32_t>() - kBitsOf16) >> 19);
}
ECHOFIELD_KERNEL int bin_at(float time_ms) { return bin_at(Pack<float, 1>(time_ms))[0]; }

ECHOFIELD_KERNEL float bin_start_ms(int bin) {
  if (bin < 16) return static_cast<float>(bin);
  return Pack<std::int32_t, 1>(kBitsOf16 + ((bin - 16) << 19)).bits_as<float>()[0];
}
ECHOFIELD_KERNEL float bin_width_ms(int bin) { return bin_start_ms(bin + 1) - bin_start_ms(bin); }
ECHOFIELD_KERNEL float bin_centre_ms(int bin) {
  return 0.5F * (bin_start_ms(bin) + bin_start_ms(bin + 1));
}

/// Directions are kept for spans of eight bins, and for pairs of bands.
inline constexpr int kBinsPerSpan = 8;
inline constexpr int kMaxSpans = kMaxBins / kBinsPerSpan;
inline constexpr int kBandPairs = kBands / 2;
using BandPairs = Pack<float, kBandPairs>;

ECHOFIELD_KERNEL BandPairs pair_sums(Bands values) {
  BandPairs sums = 0;
  for (int pair = 0; pair < kBandPairs; ++pair)
    sums.set(pair, values[2 * pair] + values[2 * pair + 1]);
  return sums;
}

/// Cells of equal solid angle: five rings from below to above, each of eight sectors, the first
/// centred on +x.
inline constexpr int kRings = 5;
inline constexpr int kSectors = 8;
inline constexpr int kCells = kRings * kSectors;

template <int N>
ECHOFIELD_KERNEL Pack<std::int32_t, N> cell_of(const Pack3<N>& direction) {
  using Cells = Pack<std::int32_t, N>;
  constexpr float kTanHalfSector = 0.41421356F;
  const auto x = max(direction.x, -direction.x), y = max(direction.y, -direction.y);
  Cells sector = -((y > x * kTanHalfSector) + (x < y * kTanHalfSector));
  sector = select(direction.x < 0.0F, 4 - sector, sector);
  sector = select(direction.y < 0.0F, 8 - sector, sector) & 7;
  const Cells ring = ((direction.z + 1.0F) * (kRings / 2.0F)).template as<std::int32_t>();
  return clamp(ring, Cells(0), Cells(kRings - 1)) * kSectors + sector;
}
ECHOFIELD_KERNEL int cell_of(Vec3f direction) {
  return cell_of(Pack3<1>{direction.x, direction.y, direction.z})[0];
}

/// The direction at (u, v), each in [0, 1), of a cell; uniform over it if they are.
template <int N>
ECHOFIELD_KERNEL Pack3<N> direction_in(Pack<std::int32_t, N> cell, Pack<float, N> u,
                                       Pack<float, N> v) {
  const auto z = fma((cell >> 3).template as<float>() + u, 2.0F / kRings, -1.0F);
  const auto turns = ((cell & 7).template as<float>() + v - 0.5F) * (1.0F / kSectors);
  const auto angle = sin_cos_turns(select(turns > 0.5F, turns - 1.0F, turns));
  const auto radius = sqrt(max(1.0F - z * z, Pack<float, N>(0)));
  return {radius * angle.cos, radius * angle.sin, z};
}

}  // namespace echofield::sim
