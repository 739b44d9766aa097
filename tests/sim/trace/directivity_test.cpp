#include "sim/source/directivity.hpp"

#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

Settings with(Settings settings, Directivity directivity) {
  settings.directivity = std::make_shared<const Directivity>(std::move(directivity));
  return settings;
}

}  // namespace

TEST_CASE("every path leaves a cardioid with the gain of its own direction") {
  Scene scene = test::scene_of(shoebox_mesh({6, 5, 3}), test::uniform_material(0, 0),
                               {{1.2, 1.1, 1.5}}, {{4.5, 2.6, 1.2}});
  const Orientation turn{70, 20, 10};
  scene.source_orientations = {turn};
  // A speck outside makes it a mesh like any other.
  if (GENERATE(false, true))
    scene.mesh.add_quad({{{7, 0, 0}, {7.01, 0, 0}, {7.01, 0.01, 0}, {7, 0.01, 0}}}, 0);
  const Traced traced = test::trace(scene, with(test::with_few_rays(1), cardioid_family(0.5)));
  REQUIRE(test::paths_of(traced, 0).size() == 7);
  for (const StoredPath& path : test::paths_of(traced, 0)) {
    const double length_m = path.delay_ms * test::kSpeedOfSound / 1000;
    const Vec3d way = -path.from().as<double>() * length_m,
                straight = scene.receivers[0] - scene.sources[0];
    // A reflection turns the one component in which the path differs from the straight one.
    const auto left = [&](int axis) {
      return std::abs(way[axis] - straight[axis]) > 0.01 ? -way[axis] : way[axis];
    };
    const double cosine = dot(Vec3d{left(0), left(1), left(2)}, turn.axes().forward) / length_m;
    CHECK(std::sqrt(path.levels.energy()[3]) * length_m == Approx((1 + cosine) / 2).margin(0.002));
  }
}

TEST_CASE("the reverberant level follows the power that a source radiates") {
  const Scene scene = test::scene_of(shoebox_mesh({6, 5, 3}), test::uniform_material(0.05, 0.7),
                                     {{2, 2, 1.5}}, {{4.5, 2.6, 1.2}});
  const double share = GENERATE(0.5, 0.25, 0.0);
  const auto late = [&](const Settings& settings) {
    return test::energy_of(test::trace(scene, settings), 0, 3, 100);
  };
  CHECK(test::db(late(with(test::without_air(), cardioid_family(share))) /
                 late(test::without_air())) ==
        Approx(test::db(share * share + (1 - share) * (1 - share) / 3)).margin(0.2));
}

TEST_CASE("a measured pattern is interpolated, and a talker's narrows as it rises") {
  Random random(1);
  const auto any = [&] {
    return normalized(Vec3d{random.normal(), random.normal(), random.normal()});
  };
  MeasuredDirectivity measured;
  for (int i = 0; i < 600; ++i)
    measured.energies.emplace_back().fill(
        std::pow(3 + measured.directions.emplace_back(any()).y, 2));
  const Directivity table = interpolate(measured), voice = talker();
  const Axes<float> axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int i = 0; i < 100; ++i) {
    const Vec3f way = any().as<float>();
    CHECK(DirectivityView{table.amplitudes.data(), axes}.amplitude(way)[2] ==
          Approx((3 + way.y) / 4).margin(0.04));
  }
  const Bands behind = DirectivityView{voice.amplitudes.data(), axes}.amplitude({-1, 0, 0});
  for (int band = 1; band < kBands; ++band) CHECK(behind[band] < behind[band - 1]);
}
