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
  Cuts cuts;
  int cut_count;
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
  bool is_widened() const { return late_.cuts.size() > 0; }

 private:
  struct Volumes {
    DeviceArray<Spheres> spheres{"sim::spheres"};
    DeviceArray<Boxes> group_boxes{"sim::receiver_boxes"};
    DeviceArray<Cuts> cuts{"sim::cuts"};

    ReceiverVolumes assign(std::span<const FreeSphere> own, std::span<const FreeSphere> early,
                           double radius_m);
  };

  DeviceArray<Receiver> by_slot_{"sim::receivers"};
  Volumes early_, late_;
  DeviceArray<Zones> zones_{"sim::zones"};
  ReceiversView view_{};
  int zone_count_ = 0;
};

}  // namespace echofield::sim
