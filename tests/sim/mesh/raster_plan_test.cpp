#include "sim/mesh/raster_plan.hpp"

#include "sim/core/random.hpp"
#include "sim/geometry/spaces.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

/// Cells of 0.25 m; the first line is the top.
RasterPlan drawn(const std::vector<std::string>& lines) {
  RasterPlan plan{static_cast<int>(lines.size()), static_cast<int>(lines[0].size()), 0.25, {}};
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    for (const char cell : *line) plan.walls.push_back(cell == '#' || cell == 'x' ? 1 : 0);
  }
  return plan;
}

// Dots are the air that the source reaches, x is a mark, and a shut room is on the right.
const std::vector<std::string> kFlat{" #######    ", "#.......#   ", "#.x...#..###",
                                     "#.....#..# #", "#.##.....# #", "#.##..#..# #",
                                     "#.....######", "#######     "};

}  // namespace

TEST_CASE("a raised plan encloses exactly the air that is joined to the source") {
  const Geometry geometry(raise_plan(drawn(kFlat), {0.3, 0.3, 1}, 2.5));
  const Spaces spaces(geometry);
  Random random(8);
  for (int i = 0; i < 1000; ++i) {
    const Vec3d point{random.uniform(0, 3), random.uniform(0, 2), random.uniform(0, 3)};
    const char cell = kFlat[7 - static_cast<int>(point.y * 4)][static_cast<int>(point.x * 4)];
    const bool is_air = (cell == '.' || cell == 'x') && point.z < 2.5;
    REQUIRE(spaces.place(point) == (is_air ? Placement::inside : Placement::outside));
  }
}

TEST_CASE("a source must stand in a closed room of the plan") {
  CHECK_THROWS_WITH(raise_plan(drawn(kFlat), {0.1, 0.3, 1}, 2.5), ContainsSubstring("in a wall"));
  CHECK_THROWS_WITH(raise_plan(drawn(kFlat), {2.6, 0.1, 1}, 2.5),
                    ContainsSubstring("no closed room"));
  CHECK_THROWS_WITH(raise_plan(drawn(kFlat), {4, 1, 1}, 2.5), ContainsSubstring("3 by 2 m"));
}
