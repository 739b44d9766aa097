#pragma once

#include <vector>

#include "sim/head/body.hpp"

/// How a head hears the tail: its transfer functions in patches of equal solid angle.
namespace echofield::sim {

/// Slices from the right ear to the left, each of eight sectors round the axis through the ears.
/// The interaural delay follows the slice, so they are thin.
inline constexpr int kSlices = 32;
inline constexpr int kPatches = kSlices * kSectors;

/// For unit vectors in the head's own axes.
template <int N>
ECHOFIELD_KERNEL Pack<std::int32_t, N> patch_of(const Pack3<N>& direction) {
  const auto slice = clamp<Pack<float, N>>((direction.y + 1.0F) * (kSlices / 2.0F), 0, kSlices - 1);
  const auto steep = direction.z * direction.z > direction.x * direction.x;
  return slice.template as<std::int32_t>() * kSectors +
         ((steep & 1) | ((direction.x < 0.0F) & 2) | ((direction.z < 0.0F) & 4));
}

/// By frequency, then patch: the real parts for every ear, and then minus the imaginary parts for
/// all but the first. Noise has no phase of its own, so the first ear's gain is real, and the
/// others are relative to it. Three more numbers follow, so that any four may be read at once.
///
/// Frequency k is (k + ½) / (2 `count`) of the sample rate; `count` is a power of two, and more
/// than a quarter of the taps.
std::vector<float> tabulate_ear_gains(const Body& body, int count);

}  // namespace echofield::sim
