/// Rooms at the ends of the range: dead ones, and hard ducts.

#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

TEST_CASE("a dead room has a T30, and the same one as when it is traced for longer") {
  Random random(11);
  for (int room = 0; room < 40; ++room) {
    const Vec3d size{random.uniform(3, 8), random.uniform(3, 8), random.uniform(2.4, 3.5)};
    const auto point = [&] {
      return Vec3d{size.x * random.uniform(0.1, 0.9), size.y * random.uniform(0.1, 0.9),
                   size.z * random.uniform(0.1, 0.9)};
    };
    const Scene scene =
        scene_of(shoebox_mesh(size), uniform_material(random.uniform(0.7, 0.95), 0.1), {point()},
                 {point(), point()});
    Settings settings = without_air();
    settings.solver.rays = 3000;
    const Traced traced = trace(scene, settings);
    settings.response.seconds = 0.5;
    const Traced longer = trace(scene, settings);
    for (const std::size_t row : {0, 1}) {
      CAPTURE(room, row);
      CHECK(traced.parameters[row].t30_s[3] ==
            Approx(longer.parameters[row].t30_s[3]).epsilon(0.02));
    }
  }
}

TEST_CASE("the work of a hard duct is bounded, even if it absorbs nothing") {
  const Traced traced = trace(scene_of(shoebox_mesh({60, 0.04, 0.04}), uniform_material(0, 0.1),
                                       {{1, 0.01, 0.02}}, {{9, 0.03, 0.01}}));
  CHECK(traced.reports[0].segments < 120'000'000);
  CHECK_FALSE(traced.reports[0].converged);
}
