#include "learn/heatmap/task.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "learn/tensor/operations.hpp"
#include "learn/train/moments.hpp"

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

double heatmap_loss(const Heatmap& estimate, const Heatmap& truth) {
  Moments loss;
  for (std::size_t pixel = 0; pixel < truth.pixels.size(); ++pixel) {
    for (int c = 0; c < kMapChannels; ++c) {
      if (std::isnan(truth.pixels[pixel][c])) continue;
      const float error =
          normalised(c, estimate.pixels[pixel][c]) - normalised(c, truth.pixels[pixel][c]);
      loss.add(kQuantityWeights[c / kReportedBands] * std::abs(error));
    }
  }
  return loss.mean();
}

HeatmapTask::TrainingExample::TrainingExample(Example given)
    : example(std::move(given)), is_grown(example.map->grid.size()) {
  const FloorMap& map = *example.map;
  std::ranges::transform(example.truth.pixels, is_grown.begin(), is_undefined);
  example.truth = grown_by_a_pixel(map, grown_by_a_pixel(map, example.truth));
  for (Figures& figures : example.truth.pixels) {
    for (int c = 0; c < kMapChannels; ++c) {
      if (!std::isnan(figures[c])) figures[c] = normalised(c, figures[c]);
    }
  }
}

std::size_t HeatmapTask::add(std::size_t number, Example example) {
  prepared_ = {};
  constexpr std::size_t kMapBytes = 12;
  const std::size_t sketches = example.view.beam ? 3 : 2;
  const std::size_t bytes =
      example.truth.pixels.size() *
          (sizeof(Figures) + sizeof(Exposure) + sketches * sizeof(Sketched) + kMapBytes) +
      example.references.size() * sizeof(Reference);
  examples_.emplace(number, std::make_shared<const TrainingExample>(std::move(example)));
  return bytes;
}

std::shared_ptr<const HeatmapTask::TrainingExample> HeatmapTask::training_example(
    std::size_t number) const {
  if (const auto found = examples_.find(number); found != examples_.end()) return found->second;
  if (!make_) return nullptr;
  Example example = make_(number);
  return example.usable() ? std::make_shared<const TrainingExample>(std::move(example)) : nullptr;
}

void HeatmapTask::fill(BatchKey key, int sample) {
  const auto cleared_part = [&](Incoming& batch) {
    const std::size_t size = batch.values().size() / key.slots.count;
    const std::span<float> part = batch.values().subspan(sample * size, size);
    std::ranges::fill(part, 0.0F);
    return part;
  };
  const std::span<float> pixels = cleared_part(pixels_);
  const std::span<float> scene = cleared_part(scenes_);
  const std::span<float> targets = cleared_part(targets_);
  const std::span<float> weights = cleared_part(weights_);
  const int slot = key.slots.first + sample;
  if (!drawn_[sample]) return;

  Random random = schedule_.random(key.step, slot);
  const TrainingExample& training_example = *drawn_[sample];
  const Example& example = training_example.example;
  const PixelGrid& grid = example.map->grid;
  const std::size_t count = random.below(2) == 0 ? 1 : 2 + random.below(kMaxReferences - 1);
  std::vector<Reference> references;
  for (const std::size_t i : draw_distinct(count, example.references.size(), random))
    references.push_back(example.references[i]);
  const Heights heights =
      random.uniform() < kUnknownHeightsShare ? Heights::unknown : Heights::known;
  const Features features = make_features(*example.map, example.view, references, heights,
                                          unet_.directional, unet_.feature_set);
  std::ranges::copy(features.scene, scene.begin());

  double labelled = 0;
  const Layout layout = draw_layout(grid, schedule_.image(key.step), random);
  layout.for_each(grid, [&](int pixel, int at) {
    features.write(pixel, layout, &pixels[at * unet_.pixels.channels]);
    if (!example.map->inside[pixel]) return;
    const float weight = training_example.is_grown[pixel] ? kGrownWeight : 1;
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
  for (float& weight : weights) weight *= scale;
}

void HeatmapTask::prepare(BatchKey key) {
  prepared_ = {};
  prepared_key_ = key;
  // On this thread, since making an example launches kernels.
  drawn_.clear();
  for (int slot = key.slots.first; slot < key.slots.first + key.slots.count; ++slot) {
    drawn_.push_back(training_example(schedule_.example(key.step, slot)));
  }
  const ImageSize image = schedule_.image(key.step);
  const Shape inputs{key.slots.count, image.rows, image.columns, unet_.pixels.channels};
  pixels_.begin(inputs);
  scenes_.begin({key.slots.count, 1, 1, kSceneFeatures});
  targets_.begin(inputs.with_channels(kMapChannels));
  weights_.begin(inputs.with_channels(kMapChannels));
  prepared_ = std::async(helpers_ > 0 ? std::launch::async : std::launch::deferred, [this, key] {
    std::atomic<int> next = 0;
    const auto work = [&] {
      for (int sample = next++; sample < key.slots.count; sample = next++) fill(key, sample);
    };
    std::vector<std::future<void>> others;
    for (int i = 1; i < min(helpers_, key.slots.count); ++i) {
      others.push_back(std::async(std::launch::async, work));
    }
    work();
    for (std::future<void>& other : others) other.get();
    for (Incoming* batch : {&pixels_, &scenes_, &targets_, &weights_}) batch->send();
  });
}

void HeatmapTask::load(std::int64_t step, Slots slots) {
  if (!prepared_.valid() || prepared_key_ != BatchKey{step, slots}) prepare({step, slots});
  prepared_.get();
  pixels_.deliver(unet_.network.value(unet_.pixels));
  scenes_.deliver(unet_.network.value(unet_.scene));
  targets_.deliver(device_targets_);
  weights_.deliver(device_weights_);
  if (helpers_ > 0) prepare({step + 1, slots});
}

void HeatmapTask::loss(const Tensor& output, Tensor& output_gradient, float* share) {
  operations::weighted_l1(output.shape().size(), output.data(), device_targets_.data(),
                          device_weights_.data(), scratch_, output_gradient.data(), share);
}

}  // namespace echofield::learn
