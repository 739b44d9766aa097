#pragma once

#include "sim/trace/room_view.hpp"

namespace echofield::sim {

/// A way through a wall.
struct Crossing {
  Vec3f position;  ///< just behind it
  float length_m;
  Bands transmission;
};

/// Goes on along `way` from where a ray rests before a triangle that transmits. Parallel faces
/// close behind it that transmit too belong to the same wall, which has the geometric mean of its
/// two sides' coefficients.
ECHOFIELD_KERNEL Crossing cross_wall(const RoomView& room, Vec3f position, Vec3f way,
                                     std::int32_t triangle, float longest_m = kFar) {
  constexpr int kMostFaces = 16;
  const Facet& near = room.facets[triangle];
  const float slant = 1 / max(fabsf(dot(way, near.normal)), 1e-3F);
  const float step_m = 3 * room.standoff_m * slant;
  const float reach_m = min(kThickestWallM * slant + 2 * step_m, longest_m);
  std::int32_t far = room.facets[room.exposed(triangle, position, way)].surface;
  float length_m = step_m;
  for (int face = 1; face < kMostFaces && length_m < reach_m; ++face) {
    const Hit hit = room.nearest(position + way * length_m, way, reach_m - length_m);
    if (hit.triangle < 0) break;
    const Facet& facet = room.facets[hit.triangle];
    if (fabsf(dot(facet.normal, near.normal)) < 0.95F || !room.surfaces[facet.surface].transmits())
      break;
    const Vec3f point = position + way * (length_m + hit.distance_m);
    far = room.facets[room.exposed(hit.triangle, point, way)].surface;
    length_m += hit.distance_m + step_m;
  }
  return {position + way * length_m, length_m,
          sqrt(room.surfaces[near.surface].transmission * room.surfaces[far].transmission)};
}

/// The share of energy that goes straight from one point to another.
ECHOFIELD_KERNEL Bands through_walls(const RoomView& room, Vec3f from, Vec3f to) {
  constexpr int kMostWalls = 16;
  const Vec3f way = normalized(to - from);
  Bands gain = 1;
  for (int wall = 0; wall < kMostWalls; ++wall) {
    const float left_m = dot(to - from, way);
    const Hit hit = left_m > 0 ? room.nearest(from, way, left_m) : Hit{0, -1};
    if (hit.triangle < 0) return gain;
    if (!room.surfaces[room.facets[hit.triangle].surface].transmits()) break;
    const Crossing crossing =
        cross_wall(room, room.landing(from, way, hit), way, hit.triangle, left_m - hit.distance_m);
    from = crossing.position;
    gain *= crossing.transmission;
  }
  return 0;
}

}  // namespace echofield::sim
