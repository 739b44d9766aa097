#pragma once

/// Receivers as kernels see them. A receiver's slot is its place in an order that keeps neighbours
/// together.

#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

/// Slots that share a bounding box.
inline constexpr int kGroup = 16;
inline constexpr int kMaxCuts = 8;
inline constexpr int kMaxZones = 32;

/// A receiver collects rays in a sphere, less whatever these planes cut off. What is left is convex
/// and holds no surface, so the receiver sees all of it.
struct Cuts {
  Pack3<kMaxCuts> normal;
  Pack<float, kMaxCuts> distance_m;  ///< from the centre; kFar if unused
  Vec3f centre;
  float radius_m;  ///< smaller than the rest only among more surfaces than there are planes

  /// Narrows a stretch of a ray to the part that is left.
  ECHOFIELD_KERNEL void clip(Vec3f origin, Vec3f direction, float& from_m, float& to_m) const {
    using P = Pack<float, kMaxCuts>;
    const Vec3f start = origin - centre;
    const P approach = normal.dot(direction);
    const P crossing_m = (distance_m - normal.dot(start)) / (approach + 1e-20F);
    const float along_m = -dot(start, direction);
    const Vec3f miss = start + direction * along_m;
    const float half_m = sqrtf(max(radius_m * radius_m - dot(miss, miss), 0.0F));
    from_m =
        max(max(from_m, along_m - half_m), highest(select(approach < 0.0F, crossing_m, P(-kFar))));
    to_m = min(min(to_m, along_m + half_m), lowest(select(approach < 0.0F, P(kFar), crossing_m)));
  }
};

struct Listener {
  Vec3d position;
  /// A hair's breadth away, in no special direction. Paths are checked from here, so that one
  /// through the very corner of a symmetric room falls on one side of it.
  Vec3f probe;
  float per_volume;  ///< of the part of the sphere that is left, in 1/m³
  std::int32_t row;  ///< among the unit's receivers, in their given order
};

/// Parts of the air, each of which is given its share of the rays: a point belongs to the nearest
/// centre that it can see.
struct Zones {
  Pack3<kWide> centres[kMaxZones / kWide];
  bool has_receivers[kMaxZones];
  int count;

  ECHOFIELD_KERNEL Vec3f centre(int zone) const {
    const Pack3<kWide>& pack = centres[zone / kWide];
    return {pack.x[zone % kWide], pack.y[zone % kWide], pack.z[zone % kWide]};
  }

  /// `otherwise` if the nearest few centres are all hidden.
  ECHOFIELD_KERNEL int find(const BvhView& bvh, Vec3f point, int otherwise) const {
    constexpr int kTries = 3;
    if (count == 1) return 0;
    float tried_m2 = -1;
    for (int attempt = 0; attempt < min(kTries, count); ++attempt) {
      float least_m2 = kFar;
      int zone = otherwise;
      for (int first = 0; first < count; first += kWide) {
        const Pack3<kWide>& pack = centres[first / kWide];
        const Pack3<kWide> offset{pack.x - point.x, pack.y - point.y, pack.z - point.z};
        Wide m2 = offset.dot(offset);
        m2 = select((m2 > tried_m2) & (Wide::iota() < static_cast<float>(count - first)), m2,
                    Wide(kFar));
        const float here_m2 = lowest(m2);
        if (here_m2 < least_m2) zone = first + first_bit(lanes_at_most(m2, here_m2));
        least_m2 = min(least_m2, here_m2);
      }
      if (!bvh.blocked(point, centre(zone))) return zone;
      tried_m2 = least_m2;
    }
    return otherwise;
  }
};

struct ListenersView {
  int count;
  float radius_m;
  const Listener* listeners;    ///< by slot
  const Pack3<kWide>* centres;  ///< by slot / kWide, filled up to whole groups with distant points
  const Boxes* group_boxes;     ///< by group / kWide
  const std::int32_t* cuts_of;  ///< by slot: an index into `cuts`, or -1 for a whole sphere
  const Cuts* cuts;
  const Zones* zones;
};

}  // namespace echofield::sim
