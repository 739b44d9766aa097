#include "sim/mesh/raster_plan.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "sim/core/error.hpp"

namespace echofield::sim {
namespace {

constexpr double kLargestMarkM = 0.5;
/// A photograph or a hatched drawing has far more; a plan, far fewer.
constexpr std::size_t kMostTriangles = 500'000;
enum Surface : std::uint32_t { kFloor, kCeiling, kWalls };

using Cells = std::vector<std::uint8_t>;

struct Region {
  std::vector<int> cells;
  Bounds box;  ///< in cells
  bool at_the_rim = false;
};

/// Takes from `left` the cells that are joined to one. Walls join at corners, and air does not.
Region take_region(const RasterPlan& plan, Cells& left, int first, bool at_corners) {
  Region region{{first}, {}};
  left[first] = 0;
  for (std::size_t next = 0; next < region.cells.size(); ++next) {
    const int row = region.cells[next] / plan.columns, column = region.cells[next] % plan.columns;
    region.box.include(Vec3d{static_cast<double>(column), static_cast<double>(row), 0});
    for (int r = row - 1; r <= row + 1; ++r) {
      for (int c = column - 1; c <= column + 1; ++c) {
        if (!at_corners && r != row && c != column) continue;
        if (r < 0 || r >= plan.rows || c < 0 || c >= plan.columns) {
          region.at_the_rim = true;
        } else if (std::exchange(left[r * plan.columns + c], 0) != 0) {
          region.cells.push_back(r * plan.columns + c);
        }
      }
    }
  }
  return region;
}

/// Every cell but the walls that are more than marks.
Cells open_cells(const RasterPlan& plan) {
  Cells open(plan.walls.size(), 1), left = plan.walls;
  for (int cell = 0; cell < std::ssize(left); ++cell) {
    if (left[cell] == 0) continue;
    const Region wall = take_region(plan, left, cell, true);
    if ((max(wall.box.size().x, wall.box.size().y) + 1) * plan.cell_m < kLargestMarkM) continue;
    for (const int part : wall.cells) open[part] = 0;
  }
  return open;
}

Cells air_round(const RasterPlan& plan, Vec3d start) {
  const double row = std::floor(start.y / plan.cell_m), column = std::floor(start.x / plan.cell_m);
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("the source at {:g},{:g} {}", start.x, start.y, cause));
  };
  if (!(row >= 0 && row < plan.rows && column >= 0 && column < plan.columns)) {
    refuse(fmt::format("is off the plan, which spans {:g} by {:g} m from its bottom left corner",
                       plan.columns * plan.cell_m, plan.rows * plan.cell_m));
  }
  Cells open = open_cells(plan);
  const int cell = static_cast<int>(row) * plan.columns + static_cast<int>(column);
  if (open[cell] == 0)
    refuse("is in a wall; walls must be dark and rooms light, and y counts from the bottom");
  const Region room = take_region(plan, open, cell, false);
  if (room.at_the_rim) {
    refuse("is in no closed room; draw outer doors and windows shut, and count y from the bottom");
  }
  Cells air(open.size());
  for (const int part : room.cells) air[part] = 1;
  return air;
}

/// Calls `visit(first, end)` for each run of numbers below `count` that `holds`.
template <class Holds, class Visit>
void for_each_run(int count, const Holds& holds, const Visit& visit) {
  for (int first = 0; first < count; ++first) {
    if (!holds(first)) continue;
    int end = first + 1;
    while (end < count && holds(end)) ++end;
    visit(first, end);
    first = end;
  }
}

}  // namespace

Mesh raise_plan(const RasterPlan& plan, Vec3d start, double ceiling_m) {
  const Cells air = air_round(plan, start);
  const auto is_air = [&](int row, int column) { return air[row * plan.columns + column] != 0; };
  const auto at = [&](int row, int column, double z) {
    return Vec3d{column * plan.cell_m, row * plan.cell_m, z};
  };
  Mesh mesh;
  mesh.surfaces = {"floor", "ceiling", "walls"};
  const auto add_wall = [&](int r0, int c0, int r1, int c1) {
    mesh.add_quad({at(r0, c0, 0), at(r1, c1, 0), at(r1, c1, ceiling_m), at(r0, c0, ceiling_m)},
                  kWalls);
    if (mesh.triangles.size() > kMostTriangles)
      throw InputError("it has too much detail to be a plan of walls");
  };
  // The rim holds no air, so every edge of the air lies between two cells.
  for (int row = 1; row < plan.rows; ++row) {
    for_each_run(
        plan.columns, [&](int c) { return is_air(row - 1, c) != is_air(row, c); },
        [&](int first, int end) { add_wall(row, first, row, end); });
  }
  for (int column = 1; column < plan.columns; ++column) {
    for_each_run(
        plan.rows, [&](int r) { return is_air(r, column - 1) != is_air(r, column); },
        [&](int first, int end) { add_wall(first, column, end, column); });
  }

  // A row's runs of air make one rectangle with the same runs of the rows before.
  std::map<std::pair<int, int>, int> first_rows;
  for (int row = 0; row < plan.rows; ++row) {
    std::map<std::pair<int, int>, int> going_on;
    for_each_run(
        plan.columns, [&](int c) { return is_air(row, c); },
        [&](int first, int end) {
          const auto before = first_rows.extract({first, end});
          going_on[{first, end}] = before ? before.mapped() : row;
        });
    for (const auto& [run, first_row] : first_rows) {
      for (const Surface surface : {kFloor, kCeiling}) {
        const double z = surface == kFloor ? 0 : ceiling_m;
        mesh.add_quad({at(first_row, run.first, z), at(first_row, run.second, z),
                       at(row, run.second, z), at(row, run.first, z)},
                      surface);
      }
    }
    first_rows = std::move(going_on);
  }
  return mesh;
}

}  // namespace echofield::sim
