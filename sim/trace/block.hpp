#pragma once

#include "sim/core/pack.hpp"
#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// Rays that a thread takes through each step together. A ray's steps wait on each other, and its
/// loops end unpredictably; a block's do neither.
inline constexpr int kBlock = kGpuLayout ? 1 : 64;

/// A vector for each ray of a block, laid out for SIMD lanes.
struct BlockVectors {
  float x[kBlock], y[kBlock], z[kBlock];

  ECHOFIELD_KERNEL Vec3f operator[](int ray) const { return {x[ray], y[ray], z[ray]}; }
  ECHOFIELD_KERNEL void set(int ray, Vec3f value) {
    x[ray] = value.x;
    y[ray] = value.y;
    z[ray] = value.z;
  }
  ECHOFIELD_KERNEL Pack3<kLanes> lanes(int first) const {
    return {Lanes::load(x + first), Lanes::load(y + first), Lanes::load(z + first)};
  }
};

}  // namespace echofield::sim
