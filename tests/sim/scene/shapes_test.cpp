#include <algorithm>

#include "sim/core/random.hpp"
#include "sim/geometry/openings.hpp"
#include "sim/geometry/polygon.hpp"
#include "sim/scene/builtin_materials.hpp"
#include "sim/scene/separation.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

/// Triangles that overlap, or reach outside, make this larger than the polygon's area. It is the
/// same from every first corner and in both directions.
void check_covers(std::vector<Vec3d> corners, double area) {
  for (Vec3d& corner : corners) corner = test::turned(corner);
  for (std::size_t turn = 0; turn < 2 * corners.size(); ++turn) {
    if (turn == corners.size()) std::reverse(corners.begin(), corners.end());
    std::rotate(corners.begin(), corners.begin() + 1, corners.end());
    const auto triangles = triangulate(corners).value();
    double sum = 0;
    for (const auto& [a, b, c] : triangles) {
      sum += norm(cross(corners[b] - corners[a], corners[c] - corners[a])) / 2;
    }
    REQUIRE(sum == Approx(area).epsilon(1e-9));
  }
}

}  // namespace

TEST_CASE("triangles cover a polygon exactly") {
  SECTION("a wall with a door, with corners in line and a corner twice") {
    check_covers(
        {{0, 0}, {1, 0}, {1, 2}, {2, 2}, {2, 0}, {4, 0}, {4, 0}, {4, 2}, {4, 3}, {2, 3}, {0, 3}},
        10);
  }
  SECTION("a wall with a window, joined to its rim by a slit") {
    check_covers({{0, 0}, {4, 0}, {4, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {3, 2}, {3, 1}, {1, 1}},
                 10);
  }
  SECTION("random stars") {
    Random random(5);
    for (int count = 4; count < 30; ++count) {
      std::vector<Vec3d> corners(count);
      for (int i = 0; i < count; ++i) {
        corners[i] = Vec3d{std::cos(2 * kPi * i / count), std::sin(2 * kPi * i / count)} *
                     random.uniform(0.1, 3);
      }
      double area = 0;
      for (int i = 0; i < count; ++i) area += cross(corners[i], corners[(i + 1) % count]).z / 2;
      check_covers(corners, area);
    }
  }
  SECTION("a line") { check_covers({{0, 0}, {1, 1}, {2, 2}}, 0); }
}

TEST_CASE("any missing triangle is an opening, and corners on edges are not") {
  Mesh mesh = test::flipped(test::l_shaped_mesh(6, 2, 3), 3);
  for (Vec3d& vertex : mesh.vertices) vertex = test::turned(vertex);
  CHECK_FALSE(has_opening(mesh));
  for (std::ptrdiff_t i = 0; i < std::ssize(mesh.triangles); ++i) {
    Mesh holed = mesh;
    holed.triangles.erase(holed.triangles.begin() + i);
    CHECK(has_opening(holed));
  }
}

TEST_CASE("the search for close points agrees with trying every pair") {
  Random random(6);
  std::vector<Vec3d> sources(300), receivers(300);
  for (auto* points : {&sources, &receivers}) {
    for (Vec3d& point : *points)
      point = Vec3d{random.uniform(), random.uniform(), random.uniform()} * 0.15;
  }
  const auto expected = std::ranges::count_if(receivers, [&](Vec3d receiver) {
    return std::ranges::any_of(sources,
                               [&](Vec3d source) { return norm(source - receiver) < 0.01; });
  });
  const auto pairs = pairs_too_close(sources, receivers);
  CHECK(expected > 30);
  CHECK(std::ssize(pairs) == expected);
  for (const auto& pair : pairs)
    CHECK(norm(sources[pair.source] - receivers[pair.receiver]) < 0.01);
}

TEST_CASE("built-in coefficients lie in 0..1, with the paper's two extremes") {
  for (const std::string& name : builtin_material_names()) {
    for (const auto& values :
         {builtin_material(name)->absorption, builtin_material(name)->scattering}) {
      CHECK(std::ranges::min(values) > 0);
      CHECK(std::ranges::max(values) <= 1);
    }
  }
  CHECK(std::ranges::min(builtin_material("absorber")->absorption) > 0.9);
  CHECK(std::ranges::max(builtin_material("reflector")->absorption) < 0.1);
}
