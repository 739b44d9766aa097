#include "sim/geometry/panels.hpp"

#include "sim/core/random.hpp"
#include "sim/generate/apartment.hpp"
#include "sim/geometry/directions.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

Panels panels_by_surface(const Mesh& mesh, const Geometry& geometry) {
  std::vector<std::int64_t> kinds;
  kinds.reserve(mesh.triangles.size());
  for (const Triangle& triangle : mesh.triangles) kinds.push_back(triangle.surface);
  return make_panels(geometry, kinds);
}

Hit nearest_panel(const Panels& panels, Vec3f from, Vec3f way) {
  const Hits hits = panels.view().nearest({from.x, from.y, from.z}, {way.x, way.y, way.z});
  return {hits.distance_m[0], hits.triangle[0]};
}

}  // namespace

TEST_CASE("a box is six panels in three frames, however it is turned") {
  Mesh mesh = shoebox_mesh({6, 5, 3});
  const double angle = GENERATE(0, 0.7);
  for (Vec3d& p : mesh.vertices)
    p = {p.x * std::cos(angle) - p.y * std::sin(angle),
         p.x * std::sin(angle) + p.y * std::cos(angle), p.z};
  const Panels panels = panels_by_surface(mesh, Geometry(mesh));
  CHECK(panels.panels.size() == 6);
  CHECK(panels.frames.size() == 3);
}

TEST_CASE("a ray meets panels where the hierarchy says, and never slips between two") {
  ApartmentSettings varied;
  varied.variety = 0.8;
  Random random(5);
  int scenes = 0, with_triangles = 0;
  for (int number = 0; number < 40; ++number) {
    const Scene scene = generate_apartment(varied, 2, number);
    const Geometry geometry(scene.mesh);
    const Panels panels = panels_by_surface(scene.mesh, geometry);
    if (panels.frames.empty()) continue;
    ++scenes;
    with_triangles +=
        std::ranges::any_of(panels.frames, [](auto& frame) { return frame.diagonal != 0; });
    const Vec3f from = geometry.local(scene.sources[0]).as<float>();
    for (int ray = 0; ray < 300; ++ray) {
      const Vec3f way = spiral_direction(ray, 300);
      const Hit found = nearest_panel(panels, from, way),
                expected = geometry.bvh().view().nearest(from, way);
      REQUIRE(found.distance_m == Approx(expected.distance_m).margin(1e-3));
      REQUIRE(scene.mesh.triangles[found.triangle].surface ==
              scene.mesh.triangles[expected.triangle].surface);
    }
    for (const Corners& corners : geometry.triangles()) {
      for (int side = 0; side < 3; ++side) {
        const Vec3d on_edge =
            corners[side] + (corners[(side + 1) % 3] - corners[side]) * random.uniform();
        REQUIRE(nearest_panel(panels, from, normalized(on_edge.as<float>() - from)).triangle >= 0);
      }
    }
  }
  CHECK(scenes >= 10);
  CHECK(with_triangles > 0);
}

TEST_CASE("a ray that meets no panel says so") {
  const Mesh mesh = shoebox_mesh({6, 5, 3});
  const Panels panels = panels_by_surface(mesh, Geometry(mesh));
  CHECK(nearest_panel(panels, {4, 0, 0}, {1, 0, 0}).triangle == -1);
  CHECK(nearest_panel(panels, {4, 0, 0}, {0, 1, 0}).triangle == -1);
  CHECK(nearest_panel(panels, {4, 0, 0}, {-1, 0, 0}).distance_m == Approx(1));
}
