#include "learn/heatmap/floor_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <queue>
#include <utility>

#include "sim/core/error.hpp"
#include "sim/geometry/spaces.hpp"

namespace echofield::learn {
namespace {

/// Marks the pixels that a segment touches. One on the edge between two pixels touches both.
void mark_wall(const WallSegment& segment, FloorMap& map) {
  constexpr double kTouchM = 1e-3;
  const PixelGrid& grid = map.grid;
  const Vec3d along = segment.to - segment.from;
  const auto [bottom, top] = std::minmax(segment.from.y, segment.to.y);
  for (int row = grid.row_at(bottom - kTouchM); row <= grid.row_at(top + kTouchM); ++row) {
    double enters = 0;
    double leaves = 1;
    if (along.y != 0) {
      const double reach_m = kPixelM / 2 + kTouchM;
      enters = clamp((grid.y_m(row) - reach_m - segment.from.y) / along.y, 0.0, 1.0);
      leaves = clamp((grid.y_m(row) + reach_m - segment.from.y) / along.y, 0.0, 1.0);
    }
    const double a = segment.from.x + enters * along.x;
    const double b = segment.from.x + leaves * along.x;
    const int last = grid.column_at(max(a, b) + kTouchM);
    for (int column = grid.column_at(min(a, b) - kTouchM); column <= last; ++column) {
      map.wall[row * grid.columns + column] = 1;
    }
  }
}

void link_pixels(const sim::Geometry& geometry, FloorMap& map) {
  const PixelGrid& grid = map.grid;
  for (int pixel = 0; pixel < grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    for (int step = 0; step < 4; ++step) {
      const int row = pixel / grid.columns + kSteps[step].rows;
      const int column = pixel % grid.columns + kSteps[step].columns;
      if (row >= grid.rows || column < 0 || column >= grid.columns) continue;
      const int other = map.neighbour(pixel, step);
      if (!map.inside[other]) continue;
      const bool clear = map.clearance_m[pixel] > 1.5 * kPixelM;
      if (!clear && !geometry.visible(map.centre(pixel), map.centre(other))) continue;
      map.links[pixel] |= 1 << step;
      map.links[other] |= 1 << (step + 4);
    }
  }
}

/// The floor is one level for the whole plan, which the deepest tenth of it reaches, so that a
/// table or a bed does not pass for a low room.
void measure_heights(const sim::Geometry& geometry, const Bounds& bounds, FloorMap& map) {
  map.room_height_m.resize(map.grid.size());
  std::vector<double> depths_m;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (map.inside[pixel]) depths_m.push_back(geometry.distance_m(map.centre(pixel), {0, 0, -1}));
  }
  const auto deep = depths_m.begin() + std::ssize(depths_m) * 9 / 10;
  std::ranges::nth_element(depths_m, deep);
  const double below_m = min(*deep, map.height_m - bounds.low.z);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    const double above_m =
        min(geometry.distance_m(map.centre(pixel), {0, 0, 1}), bounds.high.z - map.height_m);
    map.room_height_m[pixel] = static_cast<float>(below_m + above_m);
  }
}

}  // namespace

std::vector<WallSegment> slice(const sim::Mesh& mesh, double height_m) {
  std::vector<WallSegment> segments;
  for (const sim::Triangle& triangle : mesh.triangles) {
    const auto corners = mesh.corners(triangle);
    std::array<Vec3d, 2> ends;
    int found = 0;
    for (int i = 0; i < 3; ++i) {
      const Vec3d a = corners[i];
      const Vec3d b = corners[(i + 1) % 3];
      if ((a.z > height_m) == (b.z > height_m)) continue;
      ends[found++] = a + (b - a) * ((height_m - a.z) / (b.z - a.z));
    }
    if (found == 2) segments.push_back({ends[0], ends[1]});
  }
  return segments;
}

double plan_height_m(std::span<const Vec3d> listeners) {
  std::vector<double> heights_m(listeners.size());
  std::ranges::transform(listeners, heights_m.begin(), &Vec3d::z);
  const auto middle = heights_m.begin() + std::ssize(heights_m) / 2;
  std::ranges::nth_element(heights_m, middle);
  return *middle;
}

FloorMap make_floor_map(const sim::Mesh& mesh, const sim::Geometry& geometry, double height_m) {
  FloorMap map;
  map.grid = PixelGrid::covering(mesh.bounds());
  map.height_m = height_m;
  const int pixels = map.grid.size();
  map.inside.resize(pixels);
  map.wall.resize(pixels);
  map.links.resize(pixels);
  map.clearance_m.resize(pixels);

  const sim::Spaces spaces(geometry);
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const Vec3d centre = map.centre(pixel);
    if (spaces.place(centre) != sim::Placement::inside) continue;
    map.inside[pixel] = 1;
    map.clearance_m[pixel] = static_cast<float>(geometry.clearance_m(centre));
  }
  if (std::ranges::count(map.inside, 1) == 0) {
    throw InputError(fmt::format(
        "at a height of {:g} m, the room holds no centre of a {:g} m pixel", height_m, kPixelM));
  }
  for (const WallSegment& segment : slice(mesh, height_m)) mark_wall(segment, map);
  link_pixels(geometry, map);
  measure_heights(geometry, mesh.bounds(), map);
  return map;
}

std::optional<int> visible_pixel(const FloorMap& map, const sim::Geometry& geometry, Vec3d point) {
  constexpr int kReach = 4;
  const PixelGrid& grid = map.grid;
  std::optional<int> best;
  double best_m = HUGE_VAL;
  const auto consider = [&](int pixel) {
    const double distance_m = norm(map.centre(pixel) - point);
    if (map.inside[pixel] && distance_m < best_m && geometry.visible(point, map.centre(pixel))) {
      best = pixel;
      best_m = distance_m;
    }
  };
  const int row = grid.row_at(point.y);
  const int column = grid.column_at(point.x);
  consider(row * grid.columns + column);
  if (best) return best;
  for (int r = max(0, row - kReach); r <= min(grid.rows - 1, row + kReach); ++r) {
    for (int c = max(0, column - kReach); c <= min(grid.columns - 1, column + kReach); ++c) {
      consider(r * grid.columns + c);
    }
  }
  return best;
}

int anchor_pixel(const FloorMap& map, const sim::Geometry& geometry, Vec3d point) {
  if (const auto seen = visible_pixel(map, geometry, point)) return *seen;
  int nearest = 0;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    if (!map.inside[nearest] ||
        norm(map.centre(pixel) - point) < norm(map.centre(nearest) - point)) {
      nearest = pixel;
    }
  }
  return nearest;
}

void spread_distances(const FloorMap& map, std::span<float> distances_m) {
  constexpr std::array<float, 2> kStepM{kPixelM, kPixelM * std::numbers::sqrt2};
  using Entry = std::pair<float, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (std::isfinite(distances_m[pixel])) front.emplace(distances_m[pixel], pixel);
  }
  while (!front.empty()) {
    const auto [distance_m, pixel] = front.top();
    front.pop();
    if (distance_m > distances_m[pixel]) continue;
    for (int step = 0; step < 8; ++step) {
      if (!map.linked(pixel, step)) continue;
      const int next = map.neighbour(pixel, step);
      const float through_m = distance_m + kStepM[step % 2];
      if (through_m >= distances_m[next]) continue;
      distances_m[next] = through_m;
      front.emplace(through_m, next);
    }
  }
}

}  // namespace echofield::learn
