#include "learn/heatmap/floor_map.hpp"

#include "learn/heatmap/source_view.hpp"
#include "sim/core/error.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

FloorMap map_of(const sim::Mesh& mesh) { return make_floor_map(mesh, sim::Geometry(mesh), 1.5); }

int pixel_at(const FloorMap& map, double x_m, double y_m) {
  return map.grid.row_at(y_m) * map.grid.columns + map.grid.column_at(x_m);
}

}  // namespace

TEST_CASE("a box's floor map is inside throughout, with walls round its rim") {
  const FloorMap map = map_of(sim::shoebox_mesh({6, 3, 2.7}));
  REQUIRE(map.grid.columns == 20);
  REQUIRE(map.grid.rows == 10);
  CHECK(map.grid.x_m(0) == Approx(0.15));
  CHECK(std::ranges::count(map.inside, 1) == 200);
  CHECK(std::ranges::count(map.wall, 1) == 200 - 18 * 8);
  CHECK(map.room_height_m[55] == Approx(2.7).margin(1e-4));
  CHECK(map.clearance_m[pixel_at(map, 0.45, 1.65)] == Approx(0.45).margin(1e-4));
}

TEST_CASE("a table below the plan's level leaves no mark") {
  sim::Mesh mesh = sim::shoebox_mesh({6, 3, 2.7});
  mesh.add_quad({{{1, 1, 0.8}, {3, 1, 0.8}, {3, 2, 0.8}, {1, 2, 0.8}}}, 0);
  const FloorMap map = map_of(mesh);
  CHECK(std::ranges::count(map.inside, 1) == 200);
  CHECK(map.room_height_m[pixel_at(map, 2, 1.5)] == Approx(2.7).margin(1e-4));
}

TEST_CASE("a floor map does not depend on winding, or on a shift by whole pixels") {
  sim::Mesh mesh = test::two_rooms(2.1);
  const FloorMap before = map_of(mesh);
  for (std::size_t i = 0; i < mesh.triangles.size(); i += 2) {
    std::swap(mesh.triangles[i].vertices[0], mesh.triangles[i].vertices[1]);
  }
  for (Vec3d& vertex : mesh.vertices) vertex = vertex + Vec3d{-300, 4500, 0};
  const FloorMap after = map_of(mesh);
  CHECK(after.inside == before.inside);
  CHECK(after.wall == before.wall);
  CHECK(after.links == before.links);
  CHECK(after.grid.x_m(0) == Approx(-299.85));
}

TEST_CASE("a turned box is inside exactly where its pixel centres are") {
  const double angle = GENERATE(0.2, 0.785, 2.0);
  const double c = std::cos(angle), s = std::sin(angle);
  sim::Mesh mesh = sim::shoebox_mesh({7, 4, 3});
  for (Vec3d& v : mesh.vertices) v = {c * v.x - s * v.y, s * v.x + c * v.y, v.z};
  const FloorMap map = map_of(mesh);
  int wrong = 0;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    const Vec3d p = map.centre(pixel);
    const double u = c * p.x + s * p.y, v = c * p.y - s * p.x;
    const double depth_m = std::min({u, 7 - u, v, 4 - v});
    if (std::abs(depth_m) > 1e-3) wrong += (depth_m > 0) != (map.inside[pixel] == 1);
    if (depth_m > 0 && depth_m < kPixelM / 2) wrong += map.wall[pixel] == 0;
    if (std::abs(depth_m) > 0.72 * kPixelM) wrong += map.wall[pixel] == 1;
  }
  CHECK(wrong == 0);
  double length_m = 0;
  for (const WallSegment& wall : slice(mesh, 1.5)) length_m += norm(wall.to - wall.from);
  CHECK(length_m == Approx(22));
}

TEST_CASE("plans that are too large, or cut above the roof, are refused") {
  CHECK_THROWS_WITH(map_of(sim::shoebox_mesh({400, 400, 5})), ContainsSubstring("400 x 400 m"));
  CHECK_THROWS_AS(map_of(sim::shoebox_mesh({4, 4, 1})), InputError);
}

TEST_CASE("a point next to a thin wall is anchored on its own side") {
  sim::Mesh mesh = sim::shoebox_mesh({6, 3, 2.7});
  mesh.add_quad({{{3.1, 0, 0}, {3.1, 2, 0}, {3.1, 2, 2.7}, {3.1, 0, 2.7}}}, 2);
  const FloorMap map = map_of(mesh);
  CHECK(map.centre(anchor_pixel(map, sim::Geometry(mesh), {3.05, 1, 1.5})).x == Approx(2.85));
}

TEST_CASE("geodesics go round the end of a wall, and sight does not") {
  const sim::Mesh mesh = test::two_rooms(2.1);
  const FloorMap map = map_of(mesh);
  const Vec3d source{1, 0.5, 1.5}, corner{3, 2.1, 1.5};
  const SourceView view = view_source(map, sim::Geometry(mesh), source);

  const int near = pixel_at(map, 2.3, 2);
  CHECK(view.pixels[near].in_sight);
  CHECK(view.pixels[near].geodesic_m == Approx(norm(map.centre(near) - source)));

  const int far = pixel_at(map, 5, 0.5);
  const double round_m = norm(corner - source) + norm(map.centre(far) - corner);
  CHECK_FALSE(view.pixels[far].in_sight);
  CHECK(view.pixels[far].geodesic_m >= round_m - 1e-4);
  CHECK(view.pixels[far].geodesic_m <= 1.083 * round_m + kPixelM);
}

TEST_CASE("a wider door lets more light through, and a closed wall none") {
  const auto far_room = [](double wall_end_m) {
    const sim::Mesh mesh = test::two_rooms(wall_end_m);
    const FloorMap map = map_of(mesh);
    return view_source(map, sim::Geometry(mesh), {1, 0.5, 1.5}).pixels[pixel_at(map, 5, 0.5)];
  };
  CHECK(far_room(1.2).bounced[1] > far_room(2.4).bounced[1]);
  CHECK(far_room(2.4).bounced[1] > 0);
  CHECK(far_room(3).bounced[2] == 0);
  CHECK(std::isinf(far_room(3).geodesic_m));
}
