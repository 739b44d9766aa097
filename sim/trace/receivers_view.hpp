#pragma once

/// Receivers as kernels see them. A receiver's slot is its place in an order that keeps neighbours
/// together.

#include "sim/core/pack_shuffle.hpp"
#include "sim/geometry/bvh_view.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// Slots that share a bounding box.
inline constexpr int kGroup = 16;
inline constexpr int kMaxCuts = 8;
inline constexpr int kMaxZones = 32;

/// A plane for each of kWide spheres.
struct Cuts {
  Pack3<kWide> normal;
  Wide distance_m;  ///< from the centre; kFar if unused
};

/// The volumes of kWide slots. A receiver collects rays in a sphere, less whatever some planes cut
/// off. What is left is convex and holds no surface, so the receiver sees all of it.
struct Spheres {
  Pack3<kWide> centre;
  Wide radius_m2;  ///< 0 if the slot is unused
  Cuts cuts[kMaxCuts];
  int cut_count;  ///< the most that any has
};

/// The late volumes whose energies a receiver takes a mean of.
struct Blend {
  static constexpr int kMostParts = 16;
  struct Part {
    std::int32_t volume;
    float weight;
  };
  Part parts[kMostParts];
  int count;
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
  Vec3f centres[kMaxZones + 1];  ///< the last pads a read of four floats
  bool has_receivers[kMaxZones];
  int count;

  /// For each point, the nearest zone that can be seen, if it is nearer than its `current` one and
  /// among the nearest few. `blocked(from, to, lanes)` says which of those lanes cannot see.
  template <class Blocked>
  ECHOFIELD_KERNEL Ints find(const Pack3<kLanes>& points, Ints current, std::uint32_t lanes,
                             const Blocked& blocked) const {
    constexpr int kTries = 3;
    Lanes beyond_m2 = -1;
    for (int attempt = 0; attempt < min(kTries, count) && lanes != 0; ++attempt) {
      Ints next = 0;
      Lanes least_m2 = kFar;
      for (int zone = 0; zone < count; ++zone) {
        const Pack3<kLanes> offset = points - centres[zone];
        const Lanes m2 = offset.dot(offset);
        const Lanes untried_m2 = select(m2 > beyond_m2, m2, Lanes(kFar));
        next = select(untried_m2 < least_m2, Ints(zone), next);
        least_m2 = min(untried_m2, least_m2);
      }
      beyond_m2 = least_m2;
      lanes &= ~lanes_of(next == current);
      if (lanes == 0) break;
      std::int32_t zones[kLanes];
      next.store(zones);
      const Pack3<kLanes> to = gather_points([&](int lane) { return centres + zones[lane]; });
      const std::uint32_t hidden = blocked(points, to, lanes);
      current = select(mask_of(lanes & ~hidden), next, current);
      lanes &= hidden;
    }
    return current;
  }
};

/// Holds the volumes of a group.
struct GroupBox {
  Vec3f centre, half_size;
};

/// Where receivers collect rays.
struct ReceiverVolumes {
  const Spheres* spheres;  ///< for whole groups
  const GroupBox* boxes;   ///< by group
  int first_slot, count;
};

struct ReceiversView {
  int count;
  float radius_m;           ///< of the largest sphere of `early`
  const Receiver* by_slot;  ///< and then the centres of the late volumes
  ReceiverVolumes early;    ///< one for each receiver
  ReceiverVolumes late;     ///< for sound that has spread evenly; there may be none
  const Blend* blends;      ///< by slot, if there are
  const Zones* zones;

  /// In the tally: whole groups.
  ECHOFIELD_KERNEL int all_slots() const {
    return late.first_slot + divide_up(late.count, kGroup) * kGroup;
  }
};

}  // namespace echofield::sim
