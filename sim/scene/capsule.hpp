#pragma once

#include "sim/core/vec3.hpp"

namespace echofield::sim {

inline constexpr int kMaxCapsules = 64;
/// Delays across an array must be short beside the tail's frames.
inline constexpr double kMaxArrayRadiusM = 1;

/// One microphone of an array, in the receiver's own axes.
struct Capsule {
  Vec3f position_m;
  Vec3f axis{1, 0, 0};
  float omni_share = 1;  ///< its gain is this, plus the rest times the cosine to its axis

  bool operator==(const Capsule&) const = default;
};

/// An array, as kernels see it.
struct ArrayView {
  const Capsule* capsules;
  int count;  ///< 0 if there is no array
  float samples_per_m;
};

}  // namespace echofield::sim
