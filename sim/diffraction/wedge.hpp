#pragma once

/// The edges that bend sound, as kernels see them, in `Geometry`'s local coordinates.

#include <cstdint>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

inline constexpr int kMaxWedges = 256;
/// Of one path: enough for both faces of four walls.
inline constexpr int kMaxBends = 8;
/// Faces this near each other are the two sides of one wall, and their edges are one obstacle.
inline constexpr float kThickestWallM = 0.6F;

/// A straight edge with more than half a turn of air round it.
struct Wedge {
  struct Face {
    /// From the middle of the air. A face as narrow as a door's jamb counts as folded away.
    float angle;
    float width_m;
    std::int32_t surface;
  };

  Vec3f start, axis;
  Vec3f out, side;  ///< square to the axis; `out` halves the air
  float length_m;
  float half_air;  ///< the angle from `out` to either face
  Face faces[2];   ///< towards -side and +side

  ECHOFIELD_KERNEL Vec3f at(float along_m) const { return start + axis * along_m; }
  /// Just off the edge, where a ray can reach.
  ECHOFIELD_KERNEL Vec3f beside(float along_m) const { return at(along_m) + out * 1e-3F; }
  /// Round the axis from `out`, -π to π.
  ECHOFIELD_KERNEL float angle_of(Vec3f point) const {
    return arctangent(dot(point - start, side), dot(point - start, out));
  }
  ECHOFIELD_KERNEL float distance_m(Vec3f point) const { return norm(cross(point - start, axis)); }

  /// Where the shortest way from one point to another touches the edge's line (Keller 1962).
  ECHOFIELD_KERNEL float apex_m(Vec3f from, Vec3f to) const {
    const float before_m = distance_m(from), after_m = distance_m(to);
    return (dot(from - start, axis) * after_m + dot(to - start, axis) * before_m) /
           (before_m + after_m + 1e-20F);
  }

  /// The sine of the angle by which that way turns round the edge; negative if it need not.
  ECHOFIELD_KERNEL float bend_sine(Vec3f from, Vec3f to) const {
    const float from_side = dot(from - start, side), from_out = dot(from - start, out);
    const float to_side = dot(to - start, side), to_out = dot(to - start, out);
    if (from_side * to_side >= 0) return -1;
    return -(from_out * fabsf(to_side) + to_out * fabsf(from_side)) /
           sqrtf((from_side * from_side + from_out * from_out) *
                 (to_side * to_side + to_out * to_out));
  }
};

/// Wedges that sound from a source meets one after another, with a first guess at where.
struct Route {
  int count;
  std::uint8_t wedges[kMaxBends];
  float along_m[kMaxBends];
};

}  // namespace echofield::sim
