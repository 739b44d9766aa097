#pragma once

#include <span>

#include "sim/core/device.hpp"
#include "sim/trace/receivers_view.hpp"
#include "sim/trace/room.hpp"

namespace echofield::sim {

/// With fewer, a trace says little about its own noise, and its rays cost more than their tallies.
inline constexpr int kFewReceivers = 32;

/// The part of a sphere about `point` that is free of surfaces.
struct FreeSphere {
  struct Cut {
    Vec3f normal;
    float distance_m;  ///< from the centre
  };
  Vec3f centre;
  std::vector<Cut> cuts;  ///< the nearest first
  double radius_m;
  double volume_m3;
};
FreeSphere free_sphere(const Geometry& geometry, Vec3d point, double radius_m);

/// A run of receivers, set up once for all the sources of their scene.
class ReceiverSet {
 public:
  ReceiverSet(const Room& room, std::span<const Vec3d> receivers, std::span<const Vec3d> sources);

  const ReceiversView& view() const { return view_; }
  int zone_count() const { return zone_count_; }
  bool is_widened() const { return is_widened_; }

 private:
  struct Volumes {
    DeviceArray<Spheres> spheres{"sim::spheres"};
    DeviceArray<GroupBox> boxes{"sim::receiver_boxes"};

    ReceiverVolumes assign(std::span<const FreeSphere> own, int first_slot);
  };

  DeviceArray<Receiver> by_slot_{"sim::receivers"};
  Volumes early_, late_;
  DeviceArray<Blend> blends_{"sim::blends"};
  DeviceArray<Zones> zones_{"sim::zones"};
  ReceiversView view_{};
  int zone_count_ = 0;
  bool is_widened_;
};

}  // namespace echofield::sim
