#include "workflows/tasks/heatmap/baselines.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace echofield::workflows {
namespace {

constexpr std::int64_t kDatasetRirs = 500;
constexpr std::int64_t kSceneRirs = 100;
constexpr std::size_t kSceneMaps = 100;

/// Ascending, and all of them if there are fewer. Floyd's method holds nothing for the rest.
std::vector<std::int64_t> draw_sorted(std::int64_t count, std::int64_t limit, Random random) {
  std::set<std::int64_t> drawn;
  for (std::int64_t top = std::max<std::int64_t>(0, limit - count); top < limit; ++top) {
    if (!drawn.insert(random.below(top + 1)).second) drawn.insert(top);
  }
  return {drawn.begin(), drawn.end()};
}

void add_signal(const Microphone& microphone, std::int64_t row, std::vector<float>& sum) {
  const std::vector<float> signal = microphone.signal(row);
  if (sum.size() < signal.size()) sum.resize(signal.size());
  for (std::size_t i = 0; i < signal.size(); ++i) sum[i] += signal[i];
}

/// No figure depends on the level, so a sum serves for the mean.
std::optional<learn::Figures> figures_of_sum(const io::Dataset& dataset,
                                             std::span<const float> sum) {
  const auto sound =
      learn::describe_reference(sim::analyze(sum, dataset.settings().response.sample_rate));
  return sound ? std::optional(sound->figures) : std::nullopt;
}

}  // namespace

std::optional<learn::Figures> average_rir(const io::Dataset& dataset, const Microphone& microphone,
                                          std::span<const std::int64_t> scenes,
                                          const Ranks& ranks) {
  // Sums are taken in fixed parts, so that their rounding does not depend on the ranks.
  constexpr int kParts = 10;
  std::vector<std::int64_t> starts{0};
  for (const std::int64_t scene : scenes) {
    starts.push_back(starts.back() + dataset.rows(scene).count);
  }
  const auto drawn =
      draw_sorted(kDatasetRirs, starts.back(), Random(dataset.settings().seed).stream('a'));
  const std::int64_t longest = dataset.longest();
  const auto parts = ranks.gather<float>(kParts, [&](std::size_t part, auto& sums) {
    std::vector<float> sum;
    for (auto i = drawn.size() * part / kParts; i < drawn.size() * (part + 1) / kParts; ++i) {
      const auto at = std::ranges::upper_bound(starts, drawn[i]) - starts.begin() - 1;
      add_signal(microphone, dataset.rows(scenes[at]).first + drawn[i] - starts[at], sum);
    }
    sum.resize(longest);
    sums.insert(sums.end(), sum.begin(), sum.end());
  });
  std::vector<float> sum(longest);
  for (std::size_t i = 0; i < parts.size(); ++i) sum[i % sum.size()] += parts[i];
  while (!sum.empty() && sum.back() == 0) sum.pop_back();
  return figures_of_sum(dataset, sum);
}

std::optional<learn::Figures> scene_average_rir(const io::Dataset& dataset,
                                                const MappedScene& scene) {
  const io::RowRange rows = dataset.rows(scene.index());
  const Random random = Random(dataset.settings().seed).stream('s').stream(scene.index());
  std::vector<float> sum;
  for (const std::int64_t row : draw_sorted(kSceneRirs, rows.count, random)) {
    add_signal(scene.microphone(), rows.first + row, sum);
  }
  return figures_of_sum(dataset, sum);
}

LabelSpace::LabelSpace(const MappedScene& scene, bool rim) : scene_(scene) {
  if (!rim) return;
  painter_.emplace(scene.scene().receivers);
  for (const Vec3d& receiver : scene.scene().receivers) {
    receiver_pixels_.push_back(learn::anchor_pixel(scene.map(), scene.geometry(), receiver));
  }
}

const learn::PixelGrid& LabelSpace::grid() const {
  return painter_ ? painter_->grid() : scene_.map().grid;
}

learn::Heatmap LabelSpace::label(std::int64_t source) const {
  return painter_ ? painter_->paint(scene_.figures(source)) : scene_.heatmap(source);
}

learn::Heatmap LabelSpace::output(learn::Heatmap heatmap, std::int64_t source) const {
  if (!painter_) return heatmap;
  std::vector<learn::Figures> figures = scene_.figures(source);
  for (std::size_t i = 0; i < figures.size(); ++i) {
    for (int c = 0; c < learn::kMapChannels; ++c) {
      if (!std::isnan(figures[i][c])) figures[i][c] = heatmap.pixels[receiver_pixels_[i]][c];
    }
  }
  return painter_->paint(figures);
}

OtherMaps::OtherMaps(const LabelSpace& space, std::size_t sources, Random random)
    : space_(space),
      sources_(learn::draw_distinct(kSceneMaps, sources, random)),
      mean_(space.grid()) {
  for (const std::size_t source : sources_) {
    mean_.add(space.label(static_cast<std::int64_t>(source)));
  }
}

bool OtherMaps::holds(std::int64_t source) const {
  return std::ranges::count(sources_, static_cast<std::size_t>(source)) > 0;
}

std::int64_t OtherMaps::count(std::int64_t source) const {
  return std::ssize(sources_) - (holds(source) ? 1 : 0);
}

learn::Heatmap OtherMaps::mean(std::int64_t source, const learn::Heatmap& own_label) const {
  return mean_.without(holds(source) ? &own_label : nullptr);
}

learn::Heatmap OtherMaps::any(std::int64_t source, Random random) const {
  std::vector<std::size_t> others = sources_;
  std::erase(others, static_cast<std::size_t>(source));
  return space_.label(static_cast<std::int64_t>(others[random.below(std::ssize(others))]));
}

}  // namespace echofield::workflows
