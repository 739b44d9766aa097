#include "sim/scene/survey.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

namespace {

Mesh ground(double length_m, double width_m) {
  Mesh mesh;
  mesh.surfaces = {"ground", "sky", "walls"};
  mesh.add_quad({{{0, 0, 0}, {length_m, 0, 0}, {length_m, width_m, 0}, {0, width_m, 0}}}, 0);
  return mesh;
}

bool is_air(const Mesh& mesh, Vec3d point) {
  const Geometry geometry(mesh);
  return Spaces(geometry, {&point, 1}).place(point) == Placement::inside;
}

}  // namespace

TEST_CASE("outdoors, the air is whatever has ground below it and is in no solid") {
  Mesh mesh = ground(30, 20);
  SECTION("bare ground") {}
  SECTION("a barrier") { add_wall(mesh, 15, 0, 15, 20, 2); }
  SECTION("a house") { add_box(mesh, {12, 6, 0}, {6, 5, 3}); }
  SECTION("a slab and a thick barrier") {
    mesh.triangles.clear();
    add_box(mesh, {0, 0, -0.3}, {30, 20, 0.3});
    add_box(mesh, {15, 0, 0}, {0.4, 20, 2});
    const std::vector<Vec3d> points{{5, 8, 1.5}, {15.2, 10, 1}};
    CHECK(Spaces(Geometry(mesh), points).place(points[1]) == Placement::outside);
  }
  CHECK(is_air(mesh, {5, 8, 1.5}));
  CHECK(is_air(mesh, {25, 8, 40}));
  CHECK_FALSE(is_air(mesh, {5, 8, -1}));
  CHECK_FALSE(is_air(mesh, {35, 8, 1.5}));
}

TEST_CASE("a lone screen has air all round, and a closed room has none above it") {
  Mesh screen;
  screen.surfaces = {"", "", ""};
  add_wall(screen, 0, 0, GENERATE(0, 3), 4, 2);
  CHECK(is_air(screen, {-5, 1, 7}));
  CHECK_FALSE(is_air(l_shaped_mesh(8, 2.5, 3), {1, 1, 3.5}));
  CHECK_FALSE(is_air(l_shaped_mesh(8, 0.3, 0.3), {0.1, 0.1, 0.5}));
}

TEST_CASE("a street sounds as a box does whose sky and ends absorb everything") {
  Mesh street = ground(50, 10);
  for (const double y : {0, 10}) add_wall(street, 0, y, 50, y, 12);
  const Geometry geometry(street);
  const Survey found = survey(street, geometry, Spaces(geometry));
  REQUIRE(found.spaces.size() == 1);
  CHECK(found.spaces[0].outdoors);
  CHECK(found.spaces[0].volume_m3 == Approx(6000));

  Scene scene =
      scene_of(street, uniform_material(0.1, 0.2), {{15, 4, 1.5}}, {{24, 7, 1.5}, {40, 3, 2}});
  scene.materials[1] = uniform_material(1, 0);
  const Traced open = trace(scene, geometrical(without_air()));
  scene.mesh.add_quad({{{0, 0, 12}, {50, 0, 12}, {50, 10, 12}, {0, 10, 12}}}, 1);
  for (const double x : {0, 50})
    scene.mesh.add_quad({{{x, 0, 0}, {x, 10, 0}, {x, 10, 12}, {x, 0, 12}}}, 1);
  Settings many = geometrical(without_air());
  many.solver.rays = 200'000;
  const Traced closed = trace(scene, many);
  for (const std::size_t row : {0, 1}) {
    CHECK(db(energy_of(open, row) / energy_of(closed, row)) == Approx(0).margin(0.2));
    CHECK(open.parameters[row].t30_s[3] == Approx(closed.parameters[row].t30_s[3]).epsilon(0.07));
  }
}

TEST_CASE("open ground that scatters gives Lambert's integral") {
  const Vec3d source{96, 100, 2}, receiver{104, 100, 3};
  const Traced traced =
      trace(scene_of(ground(200, 200), uniform_material(0.2, 1), {source}, {receiver}),
            geometrical(without_air()));
  double scattered = 0;
  for (int i = 0; i < 400 * 400; ++i) {
    const int row = i / 400, column = i % 400;
    const Vec3d point{0.25 + 0.5 * column, 0.25 + 0.5 * row, 0};
    scattered += 0.8 / kPi * 0.25 * source.z * receiver.z /
                 std::pow(norm(point - source) * norm(point - receiver), 3);
  }
  CHECK(db((energy_of(traced, 0) - 1.0 / 65) / scattered) == Approx(0).margin(0.2));
}
