#include "sim/analysis/beam.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

Traced by_reciprocity(const Scene& scene, const Settings& settings) {
  const Unit unit{
      std::make_shared<const Scene>(scene),  0, 0, 0, static_cast<int>(scene.receivers.size()),
      static_cast<int>(scene.sources.size())};
  return Tracer(settings, Directions::kept).trace({&unit, 1});
}

std::vector<StoredPath> by_delay(std::span<const StoredPath> paths) {
  std::vector sorted(paths.begin(), paths.end());
  std::ranges::sort(sorted, {}, &StoredPath::delay_ms);
  return sorted;
}

}  // namespace

TEST_CASE("tracing from the receivers finds the same paths, from the same directions") {
  const bool is_box = GENERATE(true, false);
  Scene scene = test::scene_of(is_box ? shoebox_mesh({7, 2, 3}) : test::l_shaped_mesh(7, 2, 3),
                               test::uniform_material(0.2, 0.1),
                               {{6.1, 0.7, 1.13}, {3.3, 1.37, 2.2}, {0.9, 0.41, 0.6}},
                               {{1.23, 1.61, 1.7}, {4.7, 0.33, 0.85}});
  scene.materials[0].absorption.fill(0.6);
  const Traced forward = test::trace(scene, test::with_few_rays(2));
  const Traced backward = by_reciprocity(scene, test::with_few_rays(2));
  REQUIRE(backward.echograms.size() == 6);
  CHECK(backward.reports.size() == 1);
  for (std::size_t row = 0; row < 6; ++row) {
    const auto expected = by_delay(test::paths_of(forward, row));
    const auto found = by_delay(test::paths_of(backward, row));
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      CHECK(found[i].delay_ms == Approx(expected[i].delay_ms));
      CHECK(norm(found[i].from() - expected[i].from()) < 1e-3F);
      CHECK(found[i].levels.energy()[3] == Approx(expected[i].levels.energy()[3]).epsilon(0.002));
    }
  }
}

TEST_CASE("tracing from the receiver gives the same tail, from the same directions") {
  const Scene scene = test::scene_of(test::l_shaped_mesh(7, 2, 3), test::uniform_material(0.2, 0.5),
                                     {{6, 1, 1.2}, {1, 6, 1.8}, {1.2, 0.8, 1.5}}, {{4, 1.1, 1.6}});
  Settings settings = test::without_air();
  settings.solver = {.rays = 40'000, .image_order = 1};
  const Traced forward = test::trace(scene, settings), backward = by_reciprocity(scene, settings);
  for (std::size_t row = 0; row < 3; ++row) {
    CAPTURE(row);
    CHECK(test::db(test::energy_of(backward, row) / test::energy_of(forward, row)) ==
          Approx(0).margin(0.4));
    CHECK(backward.parameters[row].t30_s[3] ==
          Approx(forward.parameters[row].t30_s[3]).epsilon(0.05));
    for (const Beam beam : {Beam{0}, Beam{180}}) {
      CHECK(beam.measure(backward.echograms)[row].c50_db[3] ==
            Approx(beam.measure(forward.echograms)[row].c50_db[3]).margin(0.8));
    }
  }
}
