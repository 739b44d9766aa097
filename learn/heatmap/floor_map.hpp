#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learn/heatmap/pixel_grid.hpp"
#include "sim/geometry/geometry.hpp"

namespace echofield::learn {

/// Where a triangle cuts the level of a plan.
struct WallSegment {
  Vec3d from, to;
};

/// Triangles that lie in the level leave no segment.
std::vector<WallSegment> slice(const sim::Mesh& mesh, double height_m);

/// The level at which a plan is cut for these listeners: the median of their heights. Doors are
/// open there, and most furniture is lower.
double plan_height_m(std::span<const Vec3d> listeners);

struct Step {
  int rows, columns;
};
/// The eight neighbours. Number i + 4 is the opposite of number i.
inline constexpr std::array<Step, 8> kSteps{
    {{0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}}};

/// A scene's geometry at one level, by pixel. It holds nothing about materials.
struct FloorMap {
  PixelGrid grid;
  double height_m = 0;
  std::vector<std::uint8_t> inside;  ///< the pixel's centre is in the air of the room
  std::vector<std::uint8_t> wall;    ///< a surface touches the pixel
  /// Bit i: the neighbour kSteps[i] is inside and in sight. Walls thinner than a pixel show here.
  std::vector<std::uint8_t> links;
  std::vector<float> clearance_m;    ///< to the nearest surface
  std::vector<float> room_height_m;  ///< from the floor to the surface above

  Vec3d centre(int pixel) const {
    return {grid.x_m(pixel % grid.columns), grid.y_m(pixel / grid.columns), height_m};
  }
  bool linked(int pixel, int step) const { return (links[pixel] >> step & 1) != 0; }
  int neighbour(int pixel, int step) const {
    return pixel + kSteps[step].rows * grid.columns + kSteps[step].columns;
  }
};

/// `geometry` is that of `mesh`. Throws InputError if the plan is too large or no pixel is inside.
FloorMap make_floor_map(const sim::Mesh& mesh, const sim::Geometry& geometry, double height_m);

/// The pixel that holds a point if the point can see its centre, or else the nearest one inside
/// that it can see within about a metre.
std::optional<int> visible_pixel(const FloorMap& map, const sim::Geometry& geometry, Vec3d point);

/// The pixel that stands for a point: `visible_pixel`, or failing that the nearest one inside.
int anchor_pixel(const FloorMap& map, const sim::Geometry& geometry, Vec3d point);

/// Shortens distances, which start infinite except at their origins, to those along the links
/// (Dijkstra 1959). Paths run in eight directions, which makes them up to 8% too long.
void spread_distances(const FloorMap& map, std::span<float> distances_m);

}  // namespace echofield::learn
