#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

/// Two rooms of 5 × 4 × 3 m, with a partition whose transmission falls 10 dB an octave at first.
Scene partitioned(double thickness_m, std::vector<Vec3d> receivers) {
  Mesh mesh = shoebox_mesh({10 + thickness_m, 4, 3});
  mesh.surfaces.emplace_back("partition");
  for (const double x : {5.0, 5 + thickness_m})
    mesh.add_quad({{{x, 0, 0}, {x, 4, 0}, {x, 4, 3}, {x, 0, 3}}}, 3);
  Scene scene = test::scene_of(mesh, test::uniform_material(0.05, 1), {{1.3, 1.1, 1.4}},
                               std::move(receivers));
  scene.materials[3].transmission = {1e-2, 1e-3, 1e-4, 1e-5, 1e-5, 1e-5, 0, 0};
  return scene;
}

}  // namespace

TEST_CASE("a partition gives the level difference of diffuse theory, however thick it is") {
  const double thickness_m = GENERATE(0, 0.1, 0.5);
  const Scene scene =
      partitioned(thickness_m, {{3.9, 2.9, 1.6}, {3.6, 1, 2}, {7.5, 1.2, 1.4}, {8.5, 2.9, 1.8}});
  // By default the level varies by 0.2 dB between seeds.
  Settings settings = test::without_air();
  settings.solver.rays = 400'000;
  const Traced traced = test::trace(scene, settings);
  CHECK(traced.reports[0].leaked_rays == 0);
  constexpr double kPartitionM2 = 12, kAbsorbingM2 = 94 * 0.05;
  double worst_db = 0;
  for (int band = 0; band < kReportedBands; ++band) {
    const auto level = [&](std::size_t row) { return test::energy_of(traced, row, band); };
    const double theory_db =
        -test::db(scene.materials[3].transmission[band] * kPartitionM2 / kAbsorbingM2);
    const double error_db = test::db((level(0) + level(1)) / (level(2) + level(3))) - theory_db;
    CHECK(std::abs(error_db) < 0.15);
    worst_db = max(worst_db, std::abs(error_db));
  }
  CHECK(test::energy_of(traced, 2, 7) == 0);
  SUCCEED("the worst error is " << worst_db << " dB");
}

TEST_CASE("direct sound comes through a wall once, at its straight delay") {
  const Vec3d receiver{8, 3, 2};
  Scene scene = partitioned(GENERATE(0, 0.2), {receiver});
  for (Material& material : scene.materials) material.absorption.fill(1);
  scene.materials[2].transmission.fill(0.5);  // to the outside, which is no leak
  const Traced traced = test::trace(scene);
  const double distance_m = norm(receiver - scene.sources[0]);
  REQUIRE(test::paths_of(traced, 0).size() == 1);
  CHECK(test::paths_of(traced, 0)[0].delay_ms == Approx(1000 * distance_m / test::kSpeedOfSound));
  CHECK(test::energy_of(traced, 0, 1) == Approx(1e-3 / distance_m / distance_m).epsilon(0.005));
}
