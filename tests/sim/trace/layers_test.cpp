#include "sim/mesh/clean.hpp"
#include "sim/scene/survey.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

namespace {

/// A face across the room at `x`, cut into strips, with its normal towards +x or -x.
void add_face(Mesh& mesh, double x, bool towards_greater_x, int strips, std::uint32_t surface) {
  for (int i = 0; i < strips; ++i) {
    const double from = 4.0 * i / strips, to = 4.0 * (i + 1) / strips;
    std::array<Vec3d, 4> corners{{{x, from, 0}, {x, to, 0}, {x, to, 3}, {x, from, 3}}};
    if (!towards_greater_x) std::ranges::reverse(corners);
    mesh.add_quad(corners, surface);
  }
}

/// Every surface is hard, but that of this name.
Scene with_soft(const std::string& name, const Mesh& mesh, const std::vector<Vec3d>& sources,
                const std::vector<Vec3d>& receivers) {
  Scene scene = scene_of(mesh, uniform_material(0.05, 0.5), sources, receivers);
  const auto soft = std::ranges::find(mesh.surfaces, name) - mesh.surfaces.begin();
  scene.materials.at(soft) = uniform_material(0.8, 0.5);
  return scene;
}

}  // namespace

TEST_CASE(
    "each side of a wall without thickness has the material of the face that looks that way") {
  const auto [left_strips, right_strips, apart_m] = GENERATE(table<int, int, double>(
      {{1, 1, 0}, {1, 3, 0}, {40, 40, 0}, {40, 1, 0}, {2, 1, 4e-4}, {2, 1, -4e-4}, {1, 2, -2e-3}}));
  const std::string hard = GENERATE("", "paint", "plaster");
  CAPTURE(left_strips, right_strips, apart_m, hard);
  Mesh mesh = shoebox_mesh({8, 4, 3});
  mesh.surfaces.insert(mesh.surfaces.end(), {"panel", hard});
  add_face(mesh, 4, false, left_strips, 3);
  add_face(mesh, 4 + apart_m, true, right_strips, 4);
  Scene scene = turned(
      scene_of(mesh, {}, {{1.2, 1.4, 1.5}, {5.2, 1.4, 1.5}}, {{2.7, 3.1, 1.2}, {6.7, 3.1, 1.2}}));
  clean(scene.mesh, kUsualLargestHoleM2);
  const Traced both = trace(with_soft("panel", scene.mesh, scene.sources, scene.receivers));

  static const std::array<Traced, 2> alone = [] {
    Mesh box = shoebox_mesh({4, 4, 3});
    box.surfaces.emplace_back("panel");
    const Traced all_hard = trace(with_soft("panel", box, {{1.2, 1.4, 1.5}}, {{2.7, 3.1, 1.2}}));
    for (Triangle& triangle : box.triangles) {
      if (std::ranges::all_of(box.corners(triangle), [](Vec3d p) { return p.x == 4; }))
        triangle.surface = 3;
    }
    return std::array{trace(with_soft("panel", box, {{1.2, 1.4, 1.5}}, {{2.7, 3.1, 1.2}})),
                      all_hard};
  }();
  for (const std::size_t room : {0, 1}) {
    CHECK(both.parameters[3 * room].t30_s[3] ==
          Approx(alone[room].parameters[0].t30_s[3]).epsilon(0.06));
    CHECK(db(energy_of(both, 3 * room) / energy_of(alone[room], 0)) == Approx(0).margin(0.4));
  }
  CHECK(energy_of(both, 1) == 0);
}

TEST_CASE("a rug that lies in the plane of the floor covers it, and inspection counts it once") {
  Mesh mesh = shoebox_mesh({6, 5, 3});
  mesh.surfaces.emplace_back("rug");
  std::array<Vec3d, 4> rug{{{1, 1, 0}, {5, 1, 0}, {5, 4, 0}, {1, 4, 0}}};
  if (GENERATE(false, true)) std::ranges::reverse(rug);
  mesh.add_quad(rug, 3);
  const Geometry geometry(mesh);
  const std::vector<double> areas_m2 = survey(mesh, geometry, Spaces(geometry)).whole().areas_m2;
  CHECK(areas_m2[3] == Approx(12).epsilon(0.02));
  CHECK(areas_m2[0] == Approx(18).epsilon(0.02));

  if (GENERATE(false, true)) mesh = flipped(mesh, 1);
  const Scene scene = turned(with_soft("rug", mesh, {{2, 2.5, 1}}, {{4, 2.5, 1}}));
  const Traced traced = trace(scene, geometrical(with_few_rays(1)));
  const auto paths = paths_of(traced, 0);
  const StoredPath off_the_floor = std::ranges::min(paths.subspan(1), {}, &StoredPath::delay_ms);
  CHECK(off_the_floor.levels.energy()[3] == Approx(0.2 * 0.5 / 8).epsilon(0.002));
}

TEST_CASE("a wall with two sides transmits the same both ways") {
  Mesh mesh = shoebox_mesh({8, 4, 3});
  mesh.surfaces.insert(mesh.surfaces.end(), {"left", "right"});
  add_face(mesh, 4, false, 1, 3);
  add_face(mesh, 4, true, 2, 4);
  Scene scene =
      scene_of(mesh, uniform_material(1, 0), {{2, 1, 1}, {6, 1.5, 1}}, {{6, 1, 1}, {2, 1.5, 1}});
  scene.materials[3].transmission.fill(0.04);
  scene.materials[4].transmission.fill(0.01);
  const Traced traced = trace(scene, geometrical(with_few_rays()));
  for (const std::size_t row : {0, 3})
    CHECK(energy_of(traced, row) == Approx(0.02 / 16).epsilon(0.002));
}
