#pragma once

#include <span>

#include "sim/head/hrtf.hpp"
#include "sim/scene/capsule.hpp"

namespace echofield::sim {

inline constexpr double kMaxSphereRadiusM = 0.25;

/// The pressure of plane waves at capsules on a rigid sphere, by Rayleigh's series. They are all as
/// far from the centre as the first.
Hrtf rigid_sphere(std::span<const Capsule> capsules, int sample_rate, double speed_m_s);

}  // namespace echofield::sim
