#pragma once

#include "sim/core/vec3.hpp"
#include "workflows/library/echofield.hpp"

namespace echofield::workflows {

inline Vec3d vec_of(const Xyz& point) { return {point[0], point[1], point[2]}; }
inline Xyz xyz_of(Vec3d point) { return {point.x, point.y, point.z}; }

}  // namespace echofield::workflows
