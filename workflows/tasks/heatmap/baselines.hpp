#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learn/heatmap/rim.hpp"
#include "learn/heatmap/score.hpp"
#include "workflows/tasks/heatmap/examples.hpp"

/// What models are compared with: the labels, and the baselines of "Scene-wide Acoustic Parameter
/// Estimation", 4.1. Every draw follows from the dataset alone.
namespace echofield::workflows {

/// The figures of the mean of 500 waveforms of these scenes. The ranks share the work.
std::optional<learn::Figures> average_rir(const io::Dataset& dataset, const Microphone& microphone,
                                          std::span<const std::int64_t> scenes, const Ranks& ranks);

/// Likewise, of 100 waveforms of one scene.
std::optional<learn::Figures> scene_average_rir(const io::Dataset& dataset,
                                                const MappedScene& scene);

/// The pixels on which a scene is scored: its floor map's, or with `rim` the paper's.
class LabelSpace {
 public:
  LabelSpace(const MappedScene& scene, bool rim);

  const learn::PixelGrid& grid() const;
  learn::Heatmap label(std::int64_t source) const;
  /// A model's heatmap. With the rim it is read at the receivers, and painted as the label is.
  learn::Heatmap output(learn::Heatmap heatmap, std::int64_t source) const;

 private:
  const MappedScene& scene_;
  std::optional<learn::RimPainter> painter_;
  std::vector<int> receiver_pixels_;  ///< on the floor map
};

/// The labels of up to 100 sources of a scene. A source's own is never given for it: among a few
/// sources, that would be most of the answer.
class OtherMaps {
 public:
  OtherMaps(const LabelSpace& space, std::size_t sources, Random random);

  /// How many there are for this source. The functions below need at least one.
  std::int64_t count(std::int64_t source) const;
  learn::Heatmap mean(std::int64_t source, const learn::Heatmap& own_label) const;
  learn::Heatmap any(std::int64_t source, Random random) const;

 private:
  bool holds(std::int64_t source) const;

  const LabelSpace& space_;
  std::vector<std::size_t> sources_;
  learn::HeatmapMean mean_;
};

}  // namespace echofield::workflows
