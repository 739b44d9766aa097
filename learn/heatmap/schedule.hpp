#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "learn/heatmap/pixel_grid.hpp"
#include "learn/train/trainer.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn {

/// Larger plans are cropped in training.
inline constexpr int kMaxImageSide = 96;

/// Rows are the shorter side.
struct ImageSize {
  int rows = 0;
  int columns = 0;
  auto operator<=>(const ImageSize&) const = default;
};

/// Which example each slot holds at each step; ranks play no part in it.
///
/// Examples are sorted into a few groups of like size, and a step draws from one group. So little
/// work goes into padding, and back ends see few shapes. Within a group the examples are dealt out
/// to the slots for good, so a rank needs to load only those of its own slots.
class Schedule {
 public:
  /// Takes the grid of each example.
  Schedule(std::span<const PixelGrid> grids, int batch, std::uint64_t seed);

  int batch() const { return batch_; }
  /// Ascending.
  std::vector<std::size_t> examples_of(Slots slots) const;

  ImageSize image(std::int64_t step) const { return group(step).image; }
  std::size_t example(std::int64_t step, int slot) const;
  /// For whatever else is drawn for that slot.
  Random random(std::int64_t step, int slot) const;

 private:
  struct Group {
    ImageSize image;
    std::vector<std::size_t> examples;
  };

  const Group& group(std::int64_t step) const;
  std::vector<std::size_t> shard(const Group& group, int slot) const;

  int batch_;
  Random random_;
  std::size_t example_count_;
  std::vector<Group> groups_;
};

}  // namespace echofield::learn
