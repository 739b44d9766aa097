#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/geometry/spaces.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

Vec3d random_vector(Random& random) { return {random.normal(), random.normal(), random.normal()}; }

/// The slow twin of the hierarchy: every triangle, in double precision.
double distance_by_search_m(const Mesh& mesh, Vec3d from, Vec3d direction) {
  double best_m = HUGE_VAL;
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const Vec3d normal = cross(b - a, c - a);
    const double t = dot(a - from, normal) / dot(direction, normal);
    const Vec3d p = from + direction * t;
    const auto left_of = [&](Vec3d u, Vec3d v) { return dot(cross(v - u, p - u), normal) >= 0; };
    if (t > 0 && left_of(a, b) && left_of(b, c) && left_of(c, a)) best_m = min(best_m, t);
  }
  return best_m;
}

}  // namespace

TEST_CASE("a box has six whole sides and nothing else") {
  const Mesh box = shoebox_mesh({6, 5, 3});
  CHECK(Geometry(box).is_box());
  CHECK(Geometry(test::flipped(box, 3)).is_box());
  CHECK_FALSE(Geometry(test::l_shaped_mesh(6, 2.5, 3)).is_box());
  Mesh open = box, furnished = box;
  open.triangles.pop_back();
  CHECK_FALSE(Geometry(open).is_box());
  const auto first = static_cast<std::uint32_t>(box.vertices.size());
  furnished.vertices.insert(furnished.vertices.end(), {{1, 1, 1}, {2, 1, 1}, {1, 2, 1}});
  furnished.triangles.push_back({{first, first + 1, first + 2}});
  CHECK_FALSE(Geometry(furnished).is_box());
}

TEST_CASE("the hierarchy finds the triangle that a full search finds") {
  Random random(2);
  Mesh mesh;
  for (std::uint32_t i = 0; i < 1500; ++i) {
    const Vec3d centre = random_vector(random) * 3;
    for (int k = 0; k < 3; ++k) mesh.vertices.push_back(centre + random_vector(random) * 0.4);
    mesh.triangles.push_back({{3 * i, 3 * i + 1, 3 * i + 2}});
  }
  const Geometry geometry(mesh);
  for (int ray = 0; ray < 300; ++ray) {
    const Vec3d from = random_vector(random) * 2;
    const Vec3d direction = normalized(random_vector(random));
    const double expected_m = distance_by_search_m(mesh, from, direction);
    CHECK(min(geometry.distance_m(from, direction), 99.0) ==
          Approx(min(expected_m, 99.0)).margin(1e-3));
    CHECK(geometry.visible(from, from + direction * 2) == (expected_m > 2));
    CHECK(geometry.clearance_m(from) <= expected_m);
  }
}

TEST_CASE("points are placed however the mesh is wound") {
  const Geometry geometry(test::flipped(test::l_shaped_mesh(8, 2, 3), GENERATE(1, 2, 99)));
  const Spaces spaces(geometry);
  Random random(3);
  for (int i = 0; i < 500; ++i) {
    const Vec3d p{random.uniform(-1, 9), random.uniform(-1, 9), random.uniform(-1, 4)};
    const bool inside =
        min(p.x, p.y) > 0 && max(p.x, p.y) < 8 && min(p.x, p.y) < 2 && p.z > 0 && p.z < 3;
    CHECK(spaces.place(p) == (inside ? Placement::inside : Placement::outside));
  }
  CHECK(spaces.place({1e-7, 1e-7, 1e-7}) == Placement::inside);
  CHECK(spaces.place({2 + 1e-7, 5, 1}) == Placement::outside);
  CHECK(spaces.place({2, 5, 1}) == Placement::on_surface);
  CHECK(geometry.clearance_m({1.7, 1.6, 1.5}) == Approx(0.5));
}

TEST_CASE("partitions, solids and holes do not hide the room") {
  Mesh mesh = shoebox_mesh({8, 5, 3});
  SECTION("a partition without thickness") {
    test::add_wall(mesh, 4, 0, 4, 4, 3);
    CHECK(Spaces(Geometry(mesh)).place({3.9, 2, 1.5}) == Placement::inside);
  }
  SECTION("a pillar") {
    test::add_box(mesh, {3, 2, 0.01}, {1, 1, 2.98});
    CHECK(Spaces(Geometry(mesh)).place({2.9, 2.5, 1.5}) == Placement::inside);
    CHECK(Spaces(Geometry(mesh)).place({3.5, 2.5, 1.5}) == Placement::outside);
  }
  SECTION("solid walls") {
    test::add_box(mesh, {-0.2, -0.2, -0.2}, {8.4, 5.4, 3.4});
    CHECK(Spaces(Geometry(mesh)).place({3, 2, 1.5}) == Placement::inside);
  }
  SECTION("no ceiling") {
    mesh.triangles.erase(mesh.triangles.begin() + 2, mesh.triangles.begin() + 4);
    CHECK(Spaces(Geometry(mesh)).place({3, 2, 1.5}) == Placement::inside);
  }
}

TEST_CASE("scattered directions follow Lambert's law") {
  // The squared cosine is uniform under that law.
  constexpr int kDraws = 40000, kCells = 20;
  const Vec3f normal = normalized(Vec3f{1, -2, 0.5F});
  Random random(4);
  std::array<int, kCells> counts{};
  for (int i = 0; i < kDraws; ++i) {
    const auto u = static_cast<float>(random.uniform());
    const float cosine =
        dot(normal, lambert_direction(normal, u, static_cast<float>(random.uniform())));
    REQUIRE(cosine > 0);
    ++counts[min(static_cast<int>(cosine * cosine * kCells), kCells - 1)];
  }
  constexpr double kExpected = double{kDraws} / kCells;
  double chi_square = 0;
  for (const int count : counts) chi_square += std::pow(count - kExpected, 2) / kExpected;
  CHECK(chi_square < 43.8);  // 19 degrees of freedom, p = 0.001
}
