#pragma once

#include <vector>

#include "sim/geometry/bvh.hpp"
#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// A mesh made ready for queries on the host.
class Geometry {
 public:
  explicit Geometry(const Mesh& mesh);

  /// Whether it is the six sides of its bounds, whole, and nothing else.
  bool is_box() const;

  /// The distance to the nearest surface.
  double clearance_m(Vec3d point) const;
  /// Whether no surface lies between two points.
  bool visible(Vec3d from, Vec3d to) const;
  /// The distance to the first surface along a unit direction; infinite if there is none.
  double distance_m(Vec3d from, Vec3d direction) const;

  /// Whether a room lies on this side of a point: neither the open air nor the inside of a wall.
  bool is_roomy(Vec3d point, Vec3d normal) const;

  /// The point of a triangle that is nearest to some other point.
  struct Nearby {
    std::int32_t triangle;
    Vec3d offset;  ///< from the other point
    double distance_m;
  };
  /// The triangles within `radius_m` of a point, nearest first.
  std::vector<Nearby> nearby(Vec3d point, double radius_m) const;
  /// `point`, moved if need be so that single precision keeps it on its side of every surface.
  Vec3d off_surfaces(Vec3d point) const;

  /// Single precision is relative to the middle of the mesh, wherever its origin is.
  Vec3d local(Vec3d point) const { return point - bounds_.centre(); }
  const Bounds& bounds() const { return bounds_; }
  /// In local coordinates.
  const std::vector<Corners>& triangles() const { return triangles_; }
  const Bvh& bvh() const { return bvh_; }
  /// How far short of a surface a ray stops: well above the rounding of its position.
  double standoff_m() const { return standoff_m_; }

 private:
  template <class Visit>
  void visit_within(Vec3d local_point, std::int32_t node, const double& radius_m,
                    const Visit& visit) const;

  Bounds bounds_;
  double standoff_m_;
  std::vector<Corners> triangles_;
  Bvh bvh_;
};

}  // namespace echofield::sim
