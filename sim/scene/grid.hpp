#pragma once

#include <cstdint>
#include <vector>

#include "sim/geometry/spaces.hpp"

namespace echofield::sim {

/// A level lattice of receivers at x, y = (i + 0.5) * spacing, for whole numbers i: the centres of
/// pixels whose edges pass through the origin.
struct Grid {
  double spacing_m = 0.3;
  double height_m = 1.5;  ///< above the scene's lowest point
  double margin_m = 0.5;  ///< the least distance to any surface

  double line_m(std::int64_t i) const { return (static_cast<double>(i) + 0.5) * spacing_m; }
};

/// The lines `first` to `end - 1`.
struct GridSpan {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t count() const { return end - first; }
};

/// The lattice's lines between two coordinates, which count as within despite rounding.
GridSpan grid_span(const Grid& grid, double low_m, double high_m);

/// The lattice's points in the air of a room, by x and then y.
std::vector<Vec3d> grid_points(const Grid& grid, const Geometry& geometry, const Spaces& spaces);

}  // namespace echofield::sim
