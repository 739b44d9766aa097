#pragma once

#include <array>

#include "sim/core/vec3.hpp"

/// Symmetric 3 × 3 matrices, as their rows.
namespace echofield::learn::matrix3 {

using Matrix = std::array<Vec3d, 3>;

inline Vec3d times(const Matrix& m, Vec3d v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }
inline double determinant(const Matrix& m) { return dot(m[0], cross(m[1], m[2])); }
inline Matrix inverse(const Matrix& m) {
  const double scale = 1 / determinant(m);
  return {cross(m[1], m[2]) * scale, cross(m[2], m[0]) * scale, cross(m[0], m[1]) * scale};
}

}  // namespace echofield::learn::matrix3
