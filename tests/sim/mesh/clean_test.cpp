#include "sim/mesh/clean.hpp"

#include "sim/core/random.hpp"
#include "sim/generate/apartment.hpp"
#include "sim/geometry/openings.hpp"
#include "sim/scene/survey.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

/// Each triangle becomes four, with vertices of their own.
Mesh quartered(const Mesh& mesh, int times) {
  if (times == 0) return mesh;
  Mesh finer{{}, {}, mesh.surfaces};
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const auto n = static_cast<std::uint32_t>(finer.vertices.size());
    finer.vertices.insert(finer.vertices.end(),
                          {a, b, c, (a + b) * 0.5, (b + c) * 0.5, (c + a) * 0.5});
    for (const auto& [i, j, k] : {std::array{0U, 3U, 5U}, {1, 4, 3}, {2, 5, 4}, {3, 4, 5}})
      finer.triangles.push_back({{n + i, n + j, n + k}, triangle.surface});
  }
  return quartered(finer, times - 1);
}

std::vector<double> areas_m2(const Mesh& mesh) {
  std::vector<double> areas(mesh.surfaces.size());
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    areas[triangle.surface] += norm(cross(b - a, c - a)) / 2;
  }
  return areas;
}

Survey survey_of(const Mesh& mesh) {
  const Geometry geometry(mesh);
  return survey(mesh, geometry, Spaces(geometry));
}

}  // namespace

TEST_CASE("cleaning undoes fine cuts, doubles, flips and shuffles") {
  const int index = GENERATE(0, 1, 2, 3);
  ApartmentSettings settings;
  settings.variety = 0.5;
  const Mesh plain = generate_apartment(settings, 3, index).mesh;
  Mesh mesh = quartered(plain, 3);
  const std::size_t doubled = mesh.triangles.size() / 5;
  for (std::size_t i = 0; i < doubled; ++i) mesh.triangles.push_back(mesh.triangles[5 * i]);
  mesh.triangles.push_back({{0, 1, 1}, 0});
  mesh = test::flipped(mesh, 3);
  Random random(index);
  for (std::int64_t i = 1; i < std::ssize(mesh.triangles); ++i)
    std::swap(mesh.triangles[i], mesh.triangles[random.below(i + 1)]);

  const Cleaning cleaning = clean(mesh, kUsualLargestHoleM2);
  CHECK(cleaning.doubled == doubled);
  CHECK(cleaning.degenerate == 1);
  CHECK(cleaning.patches.area_m2 < 1e-6);
  CHECK(mesh.triangles.size() <= 2 * plain.triangles.size());
  CHECK_THAT(areas_m2(mesh), Catch::Matchers::Approx(areas_m2(plain)).epsilon(1e-6));
  CHECK_FALSE(has_opening(mesh));
}

TEST_CASE("of a face's two sides, that which faces the room stays") {
  Mesh mesh = shoebox_mesh({4, 3, 2});
  mesh.surfaces.emplace_back("a back");
  for (int i = 0; i < 12; ++i) {
    Triangle back{mesh.triangles[i].vertices, 3};
    std::ranges::reverse(back.vertices);
    mesh.triangles.push_back(back);
  }
  if (GENERATE(false, true)) std::ranges::reverse(mesh.triangles);
  clean(mesh, 0);
  CHECK(mesh.surfaces == std::vector<std::string>{"floor", "ceiling", "walls"});
}

TEST_CASE("small holes and cracks are closed, and a window is an open window") {
  Mesh mesh = quartered(shoebox_mesh({8, 4, 3}), 4);
  Random random(2);
  std::erase_if(mesh.triangles, [&](const Triangle& triangle) {
    const auto [a, b, c] = mesh.corners(triangle);
    const Vec3d p = (a + b + c) * (1.0 / 3);
    const bool in_window = p.y == 0 && p.x > 2 && p.x < 4 && p.z > 0.75 && p.z < 1.5;
    return in_window || (p.y > 0.5 && p.z < 2.7 && random.uniform() < 0.02);
  });
  for (const Triangle& triangle : mesh.triangles) {
    for (const std::uint32_t vertex : triangle.vertices) {
      if (triangle.surface == 1) mesh.vertices[vertex].z = 3.01;
    }
  }
  REQUIRE(survey_of(mesh).whole().leaks_m2 > 3);
  clean(mesh, kUsualLargestHoleM2);
  const Survey found = survey_of(mesh);
  CHECK(found.whole().volume_m3 == Approx(8 * 4 * 3.01).epsilon(0.005));
  CHECK(found.whole().leaks_m2 == Approx(1.5).epsilon(0.1));
  CHECK(norm(found.leaks.at(0).position - Vec3d{3, 0, 1.125}) < 0.5);

  const auto material = test::uniform_material(0.05, 1);
  const Traced traced = test::trace(test::scene_of(mesh, material, {{6, 2, 1.5}}, {{2, 3, 1}}));
  const double t30_s = diffuse_times(found.whole(), {3, material}, {false}).eyring_s[3];
  CHECK(traced.parameters[0].t30_s[3] == Approx(t30_s).epsilon(0.06));
  CHECK(traced.reports[0].leaked_energy_share == Approx(1.5 / (1.5 + 0.05 * 134.5)).epsilon(0.15));
}

TEST_CASE("a hole between faces that do not meet corner to corner is closed, unless it is a vent") {
  Mesh mesh = shoebox_mesh({8, 4, 3});
  const double x = GENERATE(0, 5);
  if (x == 0) mesh.triangles.resize(10);
  for (const auto& [left, right, low, high] :
       {std::array{0.0, 1.0, 0.0, 3.0}, {1.2, 4, 0, 3}, {1, 1.2, 0, 1}, {1, 1.2, 1.3, 3}})
    mesh.add_quad({{{x, left, low}, {x, right, low}, {x, right, high}, {x, left, high}}}, 2);
  CHECK(clean(mesh, kUsualLargestHoleM2).patches.area_m2 == Approx(x == 0 ? 0.06 : 0));
  CHECK(survey_of(mesh).leaks.empty());
}

TEST_CASE("the air of a building is not in its walls or its furniture") {
  Mesh mesh;
  mesh.surfaces = {"", "", "solid"};
  for (const double z : {-0.3, 3.0}) test::add_box(mesh, {-0.4, -0.4, z}, {10.8, 5.8, 0.3});
  for (const double y : {-0.4, 5.0}) test::add_box(mesh, {-0.4, y, 0}, {10.8, 0.4, 3});
  for (const double x : {-0.4, 6.0, 10.0}) test::add_box(mesh, {x, 0, 0}, {0.4, 5, 3});
  test::add_box(mesh, {0, 0, 0}, {1.2, 1.2, 2});
  const Geometry geometry(mesh);
  const Spaces spaces(geometry);
  for (const Vec3d& point : {Vec3d{6.2, 2, 1}, {0.6, 0.6, 1}, {3, -0.2, 1}, {3, 2, 3.1}})
    CHECK(spaces.place(point) == Placement::outside);
  CHECK(spaces.place({0.6, 0.6, 2.001}) == Placement::inside);
  const Survey found = survey(mesh, geometry, spaces);
  REQUIRE(found.spaces.size() == 2);
  CHECK(found.spaces[0].volume_m3 == Approx(90 - 2.88).epsilon(0.005));
  CHECK(found.spaces[1].volume_m3 == Approx(54).epsilon(0.005));
  CHECK(found.spaces[0].areas_m2[2] == Approx(126).epsilon(0.01));
  CHECK(found.leaks.empty());
}
