#include "learn/heatmap/schedule.hpp"

#include <set>

#include "learn/train/split.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

TEST_CASE("a schedule uses every example, fits it in its image, and tells each rank its share") {
  constexpr int kBatch = 6;
  const int count = GENERATE(1, 5, 13, 200);
  Random random(1);
  std::vector<PixelGrid> grids(count);
  for (PixelGrid& grid : grids) {
    grid = {0, 0, 10 + static_cast<int>(random.below(50)), 10 + static_cast<int>(random.below(50))};
  }
  const Schedule schedule(grids, kBatch, 3);
  const std::array shares{schedule.examples_of({0, 3}), schedule.examples_of({3, 3})};
  std::set<std::size_t> used;
  std::set<ImageSize> images;
  double image_pixels = 0, grid_pixels = 0;
  int faults = 0;
  for (int step = 0; step < 1000; ++step) {
    const ImageSize image = schedule.image(step);
    images.insert(image);
    for (int slot = 0; slot < kBatch; ++slot) {
      const std::size_t example = schedule.example(step, slot);
      const PixelGrid& grid = grids[example];
      used.insert(example);
      faults += !std::ranges::binary_search(shares[slot / 3], example);
      faults += min(grid.rows, grid.columns) > image.rows;
      faults += max(grid.rows, grid.columns) > image.columns;
      image_pixels += image.rows * image.columns;
      grid_pixels += grid.size();
    }
  }
  CHECK(faults == 0);
  CHECK(std::ssize(used) == count);
  CHECK(images.size() <= 16);
  if (count == 200) {
    CHECK(shares[0].size() + shares[1].size() == 200);
    CHECK(image_pixels < 1.5 * grid_pixels);  // a single size would take 2.9 times
  }
}

TEST_CASE("a geometry's fingerprint ignores order, winding and materials, but not a moved wall") {
  sim::Mesh mesh = test::two_rooms(2);
  const std::uint64_t before = geometry_fingerprint(mesh);
  std::ranges::reverse(mesh.triangles);
  std::swap(mesh.triangles[3].vertices[0], mesh.triangles[3].vertices[2]);
  mesh.triangles[0].surface = 0;
  CHECK(geometry_fingerprint(mesh) == before);
  CHECK(geometry_fingerprint(test::two_rooms(2.01)) != before);
}

TEST_CASE("a split holds out whole geometries") {
  using Numbers = std::vector<std::uint64_t>;
  CHECK(training_geometries({5, 5, 1, 1, 4, 2, 3, 3}, 0.4) == Numbers{3, 4, 5});
  CHECK(training_geometries({2, 1}, 0.01) == Numbers{2});
  CHECK(training_geometries({2, 1}, 0) == Numbers{1, 2});
  CHECK(training_geometries({7, 7}, 0.2).empty());
}
