#pragma once

#include <span>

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
  /// Uses no device, so any thread may.
  ReceiverSet(const Room& room, std::span<const Vec3d> receivers, std::span<const Vec3d> sources);
  ReceiverSet(const ReceiverSet&) = delete;
  ReceiverSet& operator=(const ReceiverSet&) = delete;

  /// Sets the pointers of `view`.
  void upload() { arrays_.upload(); }

  const ReceiversView& view() const { return view_; }
  int zone_count() const { return zone_count_; }
  bool is_widened() const { return is_widened_; }

 private:
  void add_volumes(ReceiverVolumes& volumes, std::span<const FreeSphere> own, int first_slot);

  Staging arrays_{"sim::receivers"};
  ReceiversView view_{};
  int zone_count_ = 0;
  bool is_widened_;
};

}  // namespace echofield::sim
