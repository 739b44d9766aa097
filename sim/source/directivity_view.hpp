#pragma once

#include "sim/core/pack_math.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// A source's amplitudes, as kernels see them: in rings from straight ahead to straight behind, and
/// in each ring from its left over its top.
struct DirectivityView {
  static constexpr int kRings = 37, kSpokes = 72;

  const Bands* amplitudes;  ///< null if the source is omnidirectional
  Axes<float> axes;

  /// `way` need not be a unit vector.
  ECHOFIELD_KERNEL Bands amplitude(Vec3f way) const {
    if (amplitudes == nullptr) return 1;
    constexpr float kStepsPerRadian = (kRings - 1) / static_cast<float>(kPi);
    const Vec3f own = axes.own(way);
    const float down = arctangent(sqrtf(own.y * own.y + own.z * own.z), own.x) * kStepsPerRadian;
    const float round = arctangent(own.z, own.y) * kStepsPerRadian + kSpokes;
    const int ring = min(static_cast<int>(down), kRings - 2), spoke = static_cast<int>(round);
    const auto in_ring = [&](int at) {
      const Bands first = amplitudes[at * kSpokes + spoke % kSpokes];
      const Bands second = amplitudes[at * kSpokes + (spoke + 1) % kSpokes];
      return first + (second - first) * (round - static_cast<float>(spoke));
    };
    const Bands first = in_ring(ring);
    return first + (in_ring(ring + 1) - first) * (down - static_cast<float>(ring));
  }
  template <class T>
  ECHOFIELD_KERNEL Bands energy(Vec3<T> way) const {
    const Bands value = amplitude(way.template as<float>());
    return value * value;
  }
};

}  // namespace echofield::sim
