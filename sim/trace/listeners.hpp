#pragma once

#include <span>

#include "sim/core/device.hpp"
#include "sim/trace/listeners_view.hpp"
#include "sim/trace/room.hpp"

namespace echofield::sim {

/// A run of receivers, set up once for all the sources of their scene.
class Listeners {
 public:
  Listeners(const Room& room, std::span<const Vec3d> receivers);

  const ListenersView& view() const { return view_; }
  int zone_count() const { return zone_count_; }

 private:
  DeviceArray<Listener> listeners_{"sim::listeners"};
  DeviceArray<Spheres> spheres_{"sim::spheres"};
  DeviceArray<Boxes> group_boxes_{"sim::listener_boxes"};
  DeviceArray<Cuts> cuts_{"sim::cuts"};
  DeviceArray<Zones> zones_{"sim::zones"};
  ListenersView view_{};
  int zone_count_ = 0;
};

/// The part of a sphere about `point` that is free of surfaces.
struct FreeSphere {
  Cuts cuts;
  int cut_count;
  double radius_m;
  double volume_m3;
};
FreeSphere free_sphere(const Geometry& geometry, Vec3d point, double radius_m);

}  // namespace echofield::sim
