#pragma once

/// Receivers as kernels see them. A receiver's slot is its place in an order that keeps neighbours
/// together.

#include "sim/geometry/bvh_view.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// Slots that share a bounding box.
inline constexpr int kGroup = 16;
inline constexpr int kMaxCuts = 8;
inline constexpr int kMaxZones = 32;

struct Stretch {
  float from_m, to_m;
};

/// A receiver collects rays in a sphere, less whatever these planes cut off. What is left is convex
/// and holds no surface, so the receiver sees all of it.
struct Cuts {
  Pack3<kMaxCuts> normal;
  Pack<float, kMaxCuts> distance_m;  ///< from the centre; kFar if unused
  Vec3f centre;

  /// The part of a line that no plane cuts off.
  ECHOFIELD_KERNEL Stretch stretch(Vec3f origin, Vec3f direction) const {
    using P = Pack<float, kMaxCuts>;
    const P approach = normal.dot(direction) + 1e-20F;
    const P crossing_m = (distance_m - normal.dot(origin - centre)) / approach;
    return {highest(select(approach < 0.0F, crossing_m, P(-kFar))),
            lowest(select(approach < 0.0F, P(kFar), crossing_m))};
  }
};

/// The spheres of kWide slots. An unused one has no radius.
struct Spheres {
  Pack3<kWide> centre;
  Wide radius_m2;
  Wide share;  ///< of a chord that counts: the early sphere's volume over this one's
  std::uint32_t cut_lanes;
};

struct Receiver {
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

  ECHOFIELD_KERNEL Vec3f centre(int zone) const { return centres[zone / kWide][zone % kWide]; }

  struct Nearest {
    int zone;
    float distance_m2;
  };
  /// Among the centres whose squared distance is more than `beyond_m2`.
  ECHOFIELD_KERNEL Nearest nearest(Vec3f point, float beyond_m2 = -1) const {
    Nearest best{0, kFar};
    for (int first = 0; first < count; first += kWide) {
      const Pack3<kWide> offset = centres[first / kWide] - point;
      Wide m2 = offset.dot(offset);
      m2 = select((m2 > beyond_m2) & (Wide::iota() < static_cast<float>(count - first)), m2,
                  Wide(kFar));
      const float least_m2 = lowest(m2);
      const int zone = first + first_bit(lanes_at_most(m2, least_m2));
      best = {least_m2 < best.distance_m2 ? zone : best.zone, min(least_m2, best.distance_m2)};
    }
    return best;
  }

  /// The nearest zone that can be seen, if it is nearer than `current` and among the nearest few.
  ECHOFIELD_KERNEL int find(const BvhView& bvh, Vec3f point, int current) const {
    constexpr int kTries = 3;
    Nearest next{0, -1};
    for (int attempt = 0; attempt < min(kTries, count); ++attempt) {
      next = nearest(point, next.distance_m2);
      if (next.zone == current || !bvh.blocked(point, centre(next.zone))) return next.zone;
    }
    return current;
  }
};

/// Where receivers collect rays.
struct ReceiverVolumes {
  const Cuts* cuts;          ///< by slot
  const Spheres* spheres;    ///< by slot / kWide, for whole groups
  const Boxes* group_boxes;  ///< by group / kWide
};

struct ReceiversView {
  int count;
  float radius_m;  ///< of the largest sphere of `early`
  const Receiver* by_slot;
  ReceiverVolumes early;
  ReceiverVolumes late;  ///< the same, or wider where sound has spread evenly by then
  const Zones* zones;
};

}  // namespace echofield::sim
