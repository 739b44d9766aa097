#pragma once

#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// A receiver's or source's own axes, in the room's coordinates.
template <class T>
struct Axes {
  Vec3<T> forward, left, up;

  ECHOFIELD_KERNEL Vec3<T> own(Vec3<T> in_room) const {
    return {dot(in_room, forward), dot(in_room, left), dot(in_room, up)};
  }
  ECHOFIELD_KERNEL Vec3<T> in_room(Vec3<T> own) const {
    return forward * own.x + left * own.y + up * own.z;
  }
};

/// How a receiver or source is turned from facing +x: first to its left, then nose up, then left
/// ear up.
struct Orientation {
  double yaw_deg = 0;
  double pitch_deg = 0;
  double roll_deg = 0;

  bool operator==(const Orientation&) const = default;
  Axes<double> axes() const;
  bool is_turned() const { return yaw_deg != 0 || pitch_deg != 0 || roll_deg != 0; }
};

/// Where a source is for a receiver. Azimuth is positive to the left, from -180 to 180.
struct Bearing {
  double azimuth_deg = 0;
  double elevation_deg = 0;
  double distance_m = 1;

  /// Takes a vector in the receiver's own axes.
  static Bearing of(Vec3d offset);
  Vec3d offset() const;
};

inline Bearing bearing_of(Vec3d source, Vec3d receiver, const Orientation& orientation) {
  return Bearing::of(orientation.axes().own(source - receiver));
}

}  // namespace echofield::sim
