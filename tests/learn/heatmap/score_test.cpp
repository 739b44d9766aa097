#include "learn/heatmap/score.hpp"

#include "learn/heatmap/ablation.hpp"
#include "learn/heatmap/rim.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

/// Only C50 at 125 Hz is defined. It is 10 dB + 20 dB × the value on the paper's scale.
Figures scaled_c50(float value) {
  Figures figures;
  figures.fill(NAN);
  figures[map_channel(kC50, 0)] = 10 + 20 * value;
  return figures;
}

}  // namespace

TEST_CASE("SSIM, loss and the unnoticeable share have their closed forms") {
  const PixelGrid grid{0, 0, 3, 3};
  Score level;
  level.add(constant_heatmap(grid, scaled_c50(0.25)), constant_heatmap(grid, scaled_c50(0.5)));
  CHECK(level.ssim.mean() == Approx((2 * 0.125 + 1e-4) / (0.3125 + 1e-4)));
  CHECK(level.loss.mean() == Approx(0.25));

  // Opposite ramps about one mean have a covariance of minus their variance.
  Heatmap rising(grid);
  Heatmap falling(grid);
  for (int pixel = 0; pixel < grid.size(); ++pixel) {
    const float offset = 0.1F * static_cast<float>(pixel % 3 - 1);
    rising.pixels[pixel] = scaled_c50(0.5F + offset);
    falling.pixels[pixel] = scaled_c50(0.5F - offset);
  }
  Score opposite;
  opposite.add(rising, falling);
  const double variance = 0.02 / 3;
  CHECK(opposite.ssim.mean() == Approx((9e-4 - 2 * variance) / (9e-4 + 2 * variance)));
  CHECK(opposite.unnoticeable[kC50].mean() == Approx(1.0 / 3));

  falling.pixels[0] = scaled_c50(NAN);
  Score holed;
  holed.add(rising, falling);
  CHECK(holed.ssim.count == 0);
  CHECK(holed.loss.count == 1);
}

TEST_CASE("the paper's rim scales a constant by 0.70 at an edge and 0.49 at a corner") {
  const std::array receivers{Vec3d{-1, 2, 1.5}};
  const RimPainter painter(receivers);
  const Heatmap heatmap = painter.paint(std::vector(1, scaled_c50(0)));
  const auto at = [&](int row, int column) {
    const int middle = painter.grid().size() / 2;
    return heatmap.pixels[middle + row * painter.grid().columns + column][map_channel(kC50, 0)];
  };
  CHECK(at(0, 0) == Approx(10));
  CHECK(at(2, 0) == Approx(7.0).margin(0.05));
  CHECK(at(-2, 2) == Approx(4.9).margin(0.05));
  CHECK(std::isnan(at(0, 3)));
}

TEST_CASE("scattered walls keep the outline, straight distances and links within the room") {
  const sim::Mesh mesh = test::two_rooms(3);
  const sim::Geometry geometry(mesh);
  const FloorMap map = make_floor_map(mesh, geometry, 1.5);
  const SourceView view = view_source(map, geometry, {1, 1, 1.5});
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const NoisyPlan noisy = scatter_walls(map, view, Random(seed));
    CHECK(noisy.map.inside == map.inside);
    CHECK(noisy.map.wall != map.wall);
    CHECK(noisy.map.links != map.links);
    for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
      REQUIRE(noisy.view.pixels[pixel].straight_m == view.pixels[pixel].straight_m);
      for (int step = 0; step < 8; ++step) {
        if (noisy.map.linked(pixel, step)) REQUIRE(map.inside.at(map.neighbour(pixel, step)));
      }
    }
  }
}
