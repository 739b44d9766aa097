#pragma once

#include <span>
#include <vector>

#include "sim/geometry/geometry.hpp"

namespace echofield::sim {

/// Faces of different surfaces that lie on each other: the two sides of a wall without thickness,
/// or a rug on a floor. From either side, sound meets the face whose normal points to that side.
/// Where that does not decide, it meets the surface that has less area in their plane. That one is
/// also met from behind if it has a room only there.
class Layers {
 public:
  /// The geometry must outlive it.
  Layers(const Mesh& mesh, const Geometry& geometry);

  /// By triangle, as `BvhView::exposed` takes them; empty if no face lies on another.
  std::span<const std::int32_t> ranks() const { return ranks_; }
  /// The triangle that sound meets at a point of `triangle`, in local coordinates, when it comes
  /// from the side to which `side` points.
  std::int32_t exposed(std::int32_t triangle, Vec3d point, Vec3d side) const;

 private:
  const Geometry& geometry_;
  std::vector<std::int32_t> ranks_;
};

}  // namespace echofield::sim
