#include "sim/scene/grid.hpp"

namespace echofield::sim {

GridSpan grid_span(const Grid& grid, double low_m, double high_m) {
  constexpr double kRoundingM = 1e-9;
  const auto first =
      static_cast<std::int64_t>(std::ceil((low_m - kRoundingM) / grid.spacing_m - 0.5));
  const auto last =
      static_cast<std::int64_t>(std::floor((high_m + kRoundingM) / grid.spacing_m - 0.5));
  return {first, max(first, last + 1)};
}

std::vector<Vec3d> grid_points(const Grid& grid, const Geometry& geometry, const Spaces& spaces) {
  const Bounds bounds = spaces.bounds();
  // The geometry may measure distances in single precision.
  constexpr double kClearanceRoundingM = 1e-5;
  const GridSpan x = grid_span(grid, bounds.low.x, bounds.high.x);
  const GridSpan y = grid_span(grid, bounds.low.y, bounds.high.y);
  std::vector<Vec3d> points;
  for (std::int64_t i = x.first; i < x.end; ++i) {
    for (std::int64_t j = y.first; j < y.end; ++j) {
      const Vec3d point{grid.line_m(i), grid.line_m(j), bounds.low.z + grid.height_m};
      if (geometry.clearance_m(point) >= grid.margin_m - kClearanceRoundingM &&
          spaces.place(point) == Placement::inside) {
        points.push_back(point);
      }
    }
  }
  return points;
}

}  // namespace echofield::sim
