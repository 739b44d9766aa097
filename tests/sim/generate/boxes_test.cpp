#include "sim/generate/boxes.hpp"

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

double clearance_m(const Scene& scene, Vec3d point) {
  const Vec3d rest = scene.mesh.bounds().high - point;
  return std::min({point.x, point.y, point.z, rest.x, rest.y, rest.z});
}

}  // namespace

TEST_CASE("the VAST set has the paper's counts, rooms and margins") {
  const BoxSettings settings{BoxSettings::Kind::vast, kVastScenes};
  std::array<int, 2> all{}, frontal{};
  double nearest_m = 1;
  for (std::int64_t index = 0; index < kVastScenes; ++index) {
    const Scene scene = generate_box(settings, 1, index);
    for (const Vec3d& source : scene.sources) {
      const Bearing at = bearing_of(source, scene.receivers[0], {});
      ++all[index > 0];
      frontal[index > 0] += std::abs(at.azimuth_deg) <= 90 && std::abs(at.elevation_deg) <= 45 &&
                            at.distance_m < 3.01;
      nearest_m = std::min(nearest_m, clearance_m(scene, source));
    }
  }
  CHECK(all[1] == Approx(112'000).epsilon(0.01));
  CHECK(frontal[1] == Approx(41'000).epsilon(0.02));
  CHECK(frontal[0] == Approx(181).margin(5));
  CHECK(nearest_m >= 0.2);

  // Room 14 of Table 1.
  const std::int64_t index = 1 + 13 * 9 + 8;
  const Scene scene = generate_box(settings, 1, index);
  CHECK(box_room(settings, index) == 14);
  CHECK(scene.mesh.bounds().high == Vec3d{3.5, 5, 2.5});
  CHECK(scene.receivers[0] == Vec3d{1.75, 2, 1.7});
  CHECK(scene.materials[0].name == "linoleum_on_concrete");
  CHECK(scene.materials[4].name == "perforated_gypsum_board");
}

TEST_CASE("random boxes keep their sources in the room, and in the head's sector") {
  BoxSettings settings;
  settings.azimuth_deg = {20, 60};
  for (std::int64_t index = 0; index < 50; ++index) {
    const Scene scene = generate_box(settings, 2, index);
    REQUIRE(std::ssize(scene.sources) == box_size(settings, 2, index).sources);
    const auto fits = [&](Vec3d source) {
      const Bearing at = bearing_of(source, scene.receivers[0], scene.orientation(0));
      return std::abs(at.azimuth_deg - 40) <= 20 && std::abs(at.elevation_deg) <= 45 &&
             at.distance_m <= settings.distance_m.high && clearance_m(scene, source) >= 0.2;
    };
    CHECK(std::ranges::all_of(scene.sources, fits));
  }
  settings.elevation_deg = {80, 90};
  settings.distance_m = {7, 8};
  CHECK_THROWS_AS(generate_box(settings, 2, 0), InputError);
}
