#include "learn/heatmap/task.hpp"

#include <algorithm>
#include <cmath>

#include "learn/tensor/operations.hpp"

namespace echofield::learn {
namespace {

/// With `normalised`, 5% of T30, 10% of EDT and 1 dB cost about the same: each is just audible.
constexpr std::array<float, kQuantities.size()> kQuantityWeights{2, 1, 1.2F, 1.2F};
/// Receivers keep away from walls, yet maps are wanted up to them. So labels are carried on for two
/// more pixels, which count for less.
constexpr float kGrownWeight = 0.25F;
constexpr double kUnknownHeightsShare = 0.1;

Layout draw_layout(const PixelGrid& grid, ImageSize image, Random& random) {
  Layout layout{.rows = image.rows, .columns = image.columns};
  layout.flip_rows = random.below(2) == 1;
  layout.flip_columns = random.below(2) == 1;
  const bool fits_both_ways = max(grid.rows, grid.columns) <= image.rows;
  layout.transpose = fits_both_ways ? random.below(2) == 1 : grid.rows > grid.columns;
  const auto shift = [&](int spare) {
    return min(spare, 0) + static_cast<int>(random.below(std::abs(spare) + 1));
  };
  layout.top = shift(image.rows - (layout.transpose ? grid.columns : grid.rows));
  layout.left = shift(image.columns - (layout.transpose ? grid.rows : grid.columns));
  return layout;
}

}  // namespace

void HeatmapTask::add(std::size_t number, Example example) {
  const FloorMap& map = *example.map;
  std::vector<std::uint8_t> is_grown(map.grid.size());
  std::ranges::transform(example.truth.pixels, is_grown.begin(), [](const Figures& figures) {
    return std::ranges::all_of(figures, [](float value) { return std::isnan(value); });
  });
  example.truth = grown_by_a_pixel(map, grown_by_a_pixel(map, example.truth));
  for (Figures& figures : example.truth.pixels) {
    for (int c = 0; c < kMapChannels; ++c) {
      if (!std::isnan(figures[c])) figures[c] = normalised(c, figures[c]);
    }
  }
  lessons_.emplace(number, Lesson{std::move(example), std::move(is_grown)});
}

void HeatmapTask::fill(const Lesson& lesson, ImageSize image, Random random, std::size_t sample) {
  const Example& example = lesson.example;
  const PixelGrid& grid = example.map->grid;
  const std::size_t count = random.below(2) == 0 ? 1 : 2 + random.below(kMaxReferences - 1);
  const std::vector<Reference> references = draw_references(example.references, count, random);
  const Heights heights =
      random.uniform() < kUnknownHeightsShare ? Heights::unknown : Heights::known;
  const Features features = make_features(*example.map, example.view, references, heights);
  std::ranges::copy(features.scene, &scenes_[sample * kSceneFeatures]);

  const std::size_t area = static_cast<std::size_t>(image.rows) * image.columns;
  float* pixels = &pixels_[sample * area * kPixelFeatures];
  float* targets = &targets_[sample * area * kMapChannels];
  float* weights = &weights_[sample * area * kMapChannels];
  double labelled = 0;
  draw_layout(grid, image, random).for_each(grid, [&](int pixel, int at) {
    std::ranges::copy(features.pixels[pixel], pixels + at * kPixelFeatures);
    if (!example.map->inside[pixel]) return;
    const float weight = lesson.is_grown[pixel] ? kGrownWeight : 1;
    int defined = 0;
    for (int c = 0; c < kMapChannels; ++c) {
      const float truth = example.truth.pixels[pixel][c];
      if (std::isnan(truth)) continue;
      targets[at * kMapChannels + c] = truth - features.pixels[pixel][c];
      weights[at * kMapChannels + c] = weight * kQuantityWeights[c / kReportedBands];
      ++defined;
    }
    labelled += weight * static_cast<float>(defined);
  });
  if (labelled == 0) return;
  // A mean for each sample, so that no rank needs to know the others' masks.
  const auto scale = static_cast<float>(1 / (labelled * schedule_.batch()));
  for (std::size_t i = 0; i < area * kMapChannels; ++i) weights[i] *= scale;
}

void HeatmapTask::load(std::int64_t step, Slots slots) {
  const ImageSize image = schedule_.image(step);
  const Shape inputs{slots.count, image.rows, image.columns, kPixelFeatures};
  const Shape outputs = inputs.with_channels(kMapChannels);
  const Shape scenes{slots.count, 1, 1, kSceneFeatures};
  pixels_.assign(inputs.size(), 0);
  scenes_.assign(scenes.size(), 0);
  targets_.assign(outputs.size(), 0);
  weights_.assign(outputs.size(), 0);
  for (int sample = 0; sample < slots.count; ++sample) {
    const int slot = slots.first + sample;
    const auto found = lessons_.find(schedule_.example(step, slot));
    if (found != lessons_.end()) fill(found->second, image, schedule_.random(step, slot), sample);
  }
  unet_.network.value(unet_.pixels).assign(inputs, pixels_);
  unet_.network.value(unet_.scene).assign(scenes, scenes_);
  device_targets_.assign(outputs, targets_);
  device_weights_.assign(outputs, weights_);
}

double HeatmapTask::loss(const Tensor& output, Tensor& output_gradient) {
  return operations::weighted_l1(output.shape().size(), output.data(), device_targets_.data(),
                                 device_weights_.data(), scratch_, output_gradient.data());
}

}  // namespace echofield::learn
