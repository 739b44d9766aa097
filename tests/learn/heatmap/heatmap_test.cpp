#include "learn/heatmap/heatmap.hpp"

#include "learn/heatmap/score.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

constexpr int kChannel = map_channel(kC50, 2);

/// Two sealed rooms, which meet at x = 3.
struct Rooms {
  sim::Mesh mesh = test::two_rooms(3);
  sim::Geometry geometry{mesh};
  FloorMap map = make_floor_map(mesh, geometry, 1.5);
  std::vector<Vec3d> receivers;
  std::vector<sim::Parameters> parameters;

  void add(double x_m, double y_m, float value) {
    receivers.push_back({x_m, y_m, 1.5});
    sim::Parameters& p = parameters.emplace_back();
    for (int b = 0; b < kReportedBands; ++b)
      p.t30_s[b] = p.edt_s[b] = p.c50_db[b] = p.drr_db[b] = value;
  }
  Heatmap pooled() const { return pool_heatmap(map, geometry, receivers, parameters); }
  float at(const Heatmap& heatmap, double x_m, double y_m) const {
    return heatmap
        .pixels[map.grid.row_at(y_m) * map.grid.columns + map.grid.column_at(x_m)][kChannel];
  }
};

int defined(const Heatmap& heatmap) {
  return static_cast<int>(
      std::ranges::count_if(heatmap.plane(kChannel), [](float v) { return !std::isnan(v); }));
}

}  // namespace

TEST_CASE_METHOD(Rooms,
                 "each room's constant stays constant to its rim, with scattered receivers") {
  Random random(1);
  for (int i = 0; i < 150; ++i) {
    const double x_m = random.uniform(0.01, 5.99);
    add(x_m, random.uniform(0.01, 2.99), x_m < 3 ? 1 : 9);
  }
  const Heatmap heatmap = grown_by_a_pixel(map, pooled());
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    REQUIRE(heatmap.pixels[pixel][kChannel] == Approx(map.centre(pixel).x < 3 ? 1 : 9));
  }
}

TEST_CASE_METHOD(Rooms, "pooling keeps a ramp, and spreads a spike by a box and a Gaussian") {
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    const Vec3d p = map.centre(pixel);
    const bool spike = norm(p - Vec3d{4.65, 1.35, 1.5}) < 0.01;
    add(p.x, p.y, static_cast<float>(p.x < 3 ? 2 * p.x + p.y : spike ? 9 : 0));
  }
  const Heatmap heatmap = pooled();
  CHECK(at(heatmap, 1.35, 1.65) == Approx(2 * 1.35 + 1.65));
  const double side = std::exp(-0.5 * std::pow(0.3 / 0.15625, 2));
  CHECK(at(heatmap, 4.65, 1.35) == Approx(1));
  CHECK(at(heatmap, 4.95, 1.35) == Approx((1 + side) / (1 + 2 * side)));
  CHECK(at(heatmap, 5.25, 1.35) == Approx(side / (1 + 2 * side)));
  CHECK(at(heatmap, 5.55, 1.35) == 0);
}

TEST_CASE_METHOD(Rooms, "a receiver defines the pixels near it, and an undefined one spoils none") {
  add(1.35, 1.35, 4);
  CHECK(defined(pooled()) == 9);
  add(1.65, 1.35, NAN);
  add(1.05, 1.35, HUGE_VALF);
  CHECK(defined(pooled()) == 9);
  CHECK(at(pooled(), 1.65, 1.35) == Approx(4));
  CHECK(defined(grown_by_a_pixel(map, pooled())) == 25);
}

TEST_CASE_METHOD(Rooms, "scores are in dB for ratios and in percent for times, a map at a time") {
  const auto constant = [&](float value) {
    Reference reference;
    reference.sound.figures.fill(value);
    return constant_heatmap(map.grid, mean_figures(std::array{reference}));
  };
  add(1.35, 1.35, 2);
  Score score;
  score.add(constant(2.5), pooled());
  add(4.5, 1.35, 2);  // a larger map counts no more
  score.add(constant(0.5), pooled());
  CHECK(score.errors[kC50].count == 2 * kReportedBands);
  CHECK(score.errors[kC50].mean() == Approx(1));
  CHECK(score.errors[kDrr].deviation() == Approx(0.5));
  CHECK(score.errors[kT30].mean() == Approx(50));
}
