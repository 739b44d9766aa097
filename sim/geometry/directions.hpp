#pragma once

#include "sim/core/pack_math.hpp"
#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// The point at height z of the unit sphere, `turns` (-1/2 to 1/2) round from +x.
ECHOFIELD_KERNEL Vec3f on_sphere(float z, float turns) {
  const float radius = sqrtf(max(1 - z * z, 0.0F));
  const SinCos<float> angle = sin_cos_turns(turns);
  return {radius * angle.cos, radius * angle.sin, z};
}

/// Point `index` of `count` spread evenly over the sphere by the golden angle. With `jitter`
/// uniform in [0, 1) and `spin` uniform, the set as a whole is an unbiased sample of the sphere.
ECHOFIELD_KERNEL Vec3f spiral_direction(int index, int count, float jitter = 0.5F,
                                        std::uint32_t spin = 0x1234567U) {
  const std::uint32_t angle = spin + static_cast<std::uint32_t>(index) * 0x9e3779b9U;
  return on_sphere(1 - 2 * (static_cast<float>(index) + jitter) / static_cast<float>(count),
                   static_cast<float>(static_cast<std::int32_t>(angle)) * 0x1p-32F);
}

/// Keeps a scattered ray off its surface, and away from zero, whatever the rounding.
inline constexpr float kLambertLift = 1.00002F;

/// A chord, from the foot of a unit normal to a uniform point of the unit sphere that rests there,
/// follows Lambert's cosine law. Takes two numbers uniform in [0, 1).
ECHOFIELD_KERNEL Vec3f lambert_direction(Vec3f normal, float u, float v) {
  return normalized(normal * kLambertLift + on_sphere(1 - 2 * u, v - 0.5F));
}

template <class T>
ECHOFIELD_KERNEL Vec3<T> mirror_direction(Vec3<T> direction, Vec3<T> normal) {
  return direction - normal * (2 * dot(direction, normal));
}

}  // namespace echofield::sim
