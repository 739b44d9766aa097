#include <complex>

#include "sim/core/random.hpp"
#include "sim/diffraction/find_wedges.hpp"
#include "sim/generate/apartment.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

using Complex = std::complex<double>;

/// A rigid screen in the plane x = 0, up to z = 0, across a large anechoic box.
Scene screened(Vec3d source, std::vector<Vec3d> receivers) {
  Mesh mesh = shoebox_mesh({60, 60, 60});
  for (Vec3d& vertex : mesh.vertices) vertex = vertex - Vec3d{30, 30, 30};
  mesh.surfaces.emplace_back("screen");
  mesh.add_quad({{{0, -30, -30}, {0, 30, -30}, {0, 30, 0}, {0, -30, 0}}}, 3);
  Scene scene = test::scene_of(mesh, test::uniform_material(1, 0), {source}, std::move(receivers));
  scene.materials[3] = test::uniform_material(0, 0);
  return scene;
}

/// Macdonald's (1915) exact field of a point source and a rigid half-plane: for the source and its
/// image, -jk/π times the integral of H₁⁽²⁾(kR + t²) / √(t² + 2kR) from ±√(k (L - R)) on.
Complex half_plane(Vec3d source, Vec3d receiver, double k) {
  const auto angle = [](Vec3d p) { return std::atan2(p.x, p.z) + kPi; };
  const double round_m = std::hypot(
      std::hypot(source.x, source.z) + std::hypot(receiver.x, receiver.z), source.y - receiver.y);
  Complex total;
  for (const double sign : {1, -1}) {
    const double kr = k * norm(receiver - Vec3d{sign * source.x, source.y, source.z});
    const double from = -std::copysign(std::sqrt(max(k * round_m - kr, 0.0)),
                                       std::cos((angle(receiver) - sign * angle(source)) / 2));
    // Along t² = from² - j u² the integrand dies away. Hankel's series has converged for kR > 5.
    const auto tail = [&](double start) {
      constexpr double kStep = 0.01;
      Complex sum;
      for (double u = kStep / 2; u < 5; u += kStep) {
        const Complex t2(start * start, -u * u), z = kr + t2, j(0, 1);
        const Complex hankel = std::sqrt(2.0 / (kPi * z)) * std::exp(-j * (z - 0.75 * kPi)) *
                               (1.0 - j * 0.375 / z + 0.1171875 / (z * z));
        sum += hankel / std::sqrt(t2 + 2 * kr) * (-j * u / std::sqrt(t2)) * kStep;
      }
      return sum;
    };
    total += Complex(0, -k) * (from >= 0 ? tail(from) : 2.0 * tail(0) - tail(from));
  }
  return total;
}

double exact_octave_db(Vec3d source, Vec3d receiver, int band) {
  constexpr int kTones = 8;
  double energy = 0;
  for (int tone = 0; tone < kTones; ++tone) {
    const double hz = band_centre_hz(band) * std::sqrt(0.5) * (1 + (tone + 0.5) / kTones);
    energy += std::norm(half_plane(source, receiver, 2 * kPi * hz / test::kSpeedOfSound)) / kTones;
  }
  return test::db(energy);
}

double unreflected_db(const Traced& traced, std::size_t row, int band) {
  double energy = 0;
  for (const StoredPath& path : test::paths_of(traced, row)) energy += path.levels.energy()[band];
  return test::db(energy);
}

/// Three rooms in a row, whose walls are `thickness` thick and have doors on opposite sides.
Mesh rooms_with_doors(double thickness) {
  Mesh mesh = shoebox_mesh({12, 4, 3});
  for (const auto& [x, y] : {std::pair{4.0, 0.7}, std::pair{8.0, 2.4}}) {
    const double far = x + thickness, end = y + 0.9;
    for (const double at : {x, far}) {
      test::add_wall(mesh, at, 0, at, y, 3);
      test::add_wall(mesh, at, end, at, 4, 3);
      mesh.add_quad({{{at, y, 2}, {at, end, 2}, {at, end, 3}, {at, y, 3}}}, 2);
    }
    if (thickness == 0) continue;
    for (const double at : {y, end}) test::add_wall(mesh, x, at, far, at, 2);
    mesh.add_quad({{{x, y, 2}, {far, y, 2}, {far, end, 2}, {x, end, 2}}}, 2);
  }
  return mesh;
}

}  // namespace

TEST_CASE("a thin screen gives the exact half-plane solution") {
  const auto [source, radius_m, y] = GENERATE(table<Vec3d, double, double>(
      {{{-3, 0, -1}, 3, 0}, {{-1, 0, -1.2}, 1.5, 2}, {{-8, 0, 0.5}, 2, -6}, {{-2, 0, -2}, 10, 1}}));
  const double boundary = std::atan2(-source.z, -source.x);
  std::vector<Vec3d> receivers;
  for (double angle = boundary + 0.8; angle > -1.5; angle -= 0.1)
    receivers.push_back({radius_m * std::cos(angle), y, radius_m * std::sin(angle)});
  const Traced traced = test::trace(screened(source, receivers), test::with_few_rays());
  double worst_db = 0;
  for (std::size_t row = 0; row < receivers.size(); ++row) {
    for (int band = 1; band < kReportedBands; ++band) {
      const double error_db =
          unreflected_db(traced, row, band) - exact_octave_db(source, receivers[row], band);
      CAPTURE(row, band);
      CHECK(std::abs(error_db) < 0.2);
      worst_db = max(worst_db, std::abs(error_db));
    }
  }
  SUCCEED("the worst error is " << worst_db << " dB");
}

TEST_CASE("the level does not jump at the shadow's boundary") {
  std::vector<Vec3d> receivers;
  for (const double off_m : {-1e-2, -1e-3, -1e-4, -1e-5, 0.0, 1e-5, 1e-4, 1e-3, 1e-2})
    receivers.push_back({3, 0, 1 + off_m});
  const Traced traced = test::trace(screened({-3, 0, -1}, receivers), test::with_few_rays());
  for (std::size_t row = 1; row < receivers.size(); ++row) {
    CHECK(test::paths_of(traced, row).size() == 1);
    for (int band = 0; band < kReportedBands; ++band)
      CHECK(unreflected_db(traced, row, band) ==
            Approx(unreflected_db(traced, row - 1, band)).margin(0.2));
  }
}

TEST_CASE("a door has three edges in a thin wall, and six in a thick one") {
  const double thickness = GENERATE(0, 0.12);
  const Mesh mesh = test::flipped(rooms_with_doors(thickness), 3);
  const std::array<Vec3d, 3> viewpoints{{{2, 2, 1}, {6, 2, 1}, {10, 2, 1}}};
  const Geometry geometry(mesh);
  const std::vector<Wedge> wedges = find_wedges(mesh, geometry, Layers(mesh, geometry), viewpoints);
  REQUIRE(wedges.size() == (thickness == 0 ? 6 : 12));
  for (const Wedge& wedge : wedges) {
    CHECK(wedge.length_m == Approx(std::abs(wedge.axis.z) > 0.5 ? 2 : 0.9).margin(0.02));
    CHECK(wedge.half_air == Approx(thickness == 0 ? kPi : 0.75 * kPi));
  }
}

TEST_CASE("sound bends through two doors, the same both ways, and smoothly") {
  const double thickness = GENERATE(0, 0.12, 0.4);
  const Vec3d source{1.5, 3.2, 1.4};
  std::vector<Vec3d> receivers;
  for (const double x : {6.0, 10.5}) {
    for (int step = 0; step < 180; ++step) receivers.push_back({x, 0.2 + 0.02 * step, 1.6});
  }
  const auto material = test::uniform_material(0.1, 0);
  const Mesh mesh = rooms_with_doors(thickness);
  const Traced traced =
      test::trace(test::scene_of(mesh, material, {source}, receivers), test::with_few_rays(0));
  const Traced back =
      test::trace(test::scene_of(mesh, material, receivers, {source}), test::with_few_rays(0));
  for (std::size_t row = 0; row < receivers.size(); ++row) {
    CAPTURE(thickness, receivers[row].x, receivers[row].y);
    REQUIRE_FALSE(test::paths_of(traced, row).empty());
    for (const int band : {1, 3, 5}) {
      const double level_db = unreflected_db(traced, row, band);
      CHECK(level_db == Approx(unreflected_db(back, row, band)).margin(0.1));
      if (row % 180 > 0) CHECK(level_db == Approx(unreflected_db(traced, row - 1, band)).margin(2));
    }
  }
  if (thickness > 0) return;
  // Level with the source, the way to the last room unfolds into a plane.
  const Traced far = test::trace(test::scene_of(mesh, material, {source}, {{10.5, 0.5, 1.4}}),
                                 test::with_few_rays(0));
  const double length_m = std::hypot(2.5, 1.6) + std::hypot(4, 0.8) + std::hypot(2.5, 1.9);
  CHECK(test::paths_of(far, 0)[0].delay_ms == Approx(1000 * length_m / test::kSpeedOfSound));
  CHECK(unreflected_db(far, 0, 5) < unreflected_db(far, 0, 1) - 15);
}

TEST_CASE("a pole hides high sounds, and lets low ones by") {
  Mesh mesh = shoebox_mesh({10, 10, 6});
  test::add_box(mesh, {4.95, 4.95, 0}, {0.1, 0.1, 6});
  const Traced traced =
      test::trace(test::scene_of(mesh, test::uniform_material(0.1, 0), {{2, 5, 3}},
                                 {{8, 5, 3}, {8, 5.2, 3}, {8, 6.5, 3}}),
                  test::with_few_rays(0));
  for (std::size_t row = 0; row < 3; ++row)
    CHECK(unreflected_db(traced, row, 0) == Approx(test::db(1.0 / 36)).margin(1.5));
  CHECK(unreflected_db(traced, 0, 7) < unreflected_db(traced, 0, 0) - 2);
  CHECK(unreflected_db(traced, 2, 5) == Approx(test::db(1 / 38.25)).margin(0.1));
}

TEST_CASE("nearly every receiver of an apartment hears its source round the edges") {
  ApartmentSettings settings;
  settings.variety = 0.5;
  int unheard = 0, all = 0;
  for (int index = 0; index < 12; ++index) {
    Scene scene = generate_apartment(settings, 5, index);
    scene.sources.resize(1);
    scene.receivers.resize(min<std::size_t>(scene.receivers.size(), kMaxUnitReceivers));
    const Traced traced = test::trace(scene, test::with_few_rays(0));
    for (std::size_t row = 0; row < scene.receivers.size(); ++row, ++all) {
      unheard += int{test::paths_of(traced, row).empty()};
      const double free_db = -2 * test::db(norm(scene.receivers[row] - scene.sources[0]));
      for (int band = 0; band < kBands; ++band)
        REQUIRE(unreflected_db(traced, row, band) < free_db + 6);
    }
  }
  CHECK(unheard < all / 100);
}
