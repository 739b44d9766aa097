#pragma once

#include "sim/scene/scene.hpp"

namespace echofield::sim {

enum class Placement { inside, on_surface, outside };

/// A mesh made ready for queries on the host.
class Geometry {
 public:
  explicit Geometry(const Mesh& mesh);

  /// Whether a point is in the air of the room, however the mesh is wound. About 5 µs.
  Placement place(Vec3d point) const;
  /// The distance to the nearest surface.
  double clearance_m(Vec3d point) const;
  /// Whether no surface lies between two points.
  bool visible(Vec3d from, Vec3d to) const;
  /// The distance to the first surface along a unit direction; infinite if there is none.
  double distance_m(Vec3d from, Vec3d direction) const;
};

}  // namespace echofield::sim
