#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learn/paper/floor_image.hpp"
#include "sim/analysis/beam.hpp"

namespace echofield::learn::paper {

/// What the network is told.
struct Sample {
  FloorImage plan;
  Vec3d source, receiver;
  std::vector<float> spectrogram;  ///< if there is none, its channel shows silence
  std::optional<sim::Beam> beam{};
};

/// How a plan lies in the image: turned about the middle, then shifted.
struct Pose {
  double cosine = 1, sine = 0;
  int rows = 0, columns = 0;

  /// Any angle, or right angles if the plan's diagonal is too long for that, and any shift that
  /// keeps all of it in the image.
  static Pose drawn(const FloorImage& plan, Random& random);

  /// The plan's pixel nearest to one of the image. It may lie outside the plan.
  Step origin(int pixel) const;
};

/// Fills kArea pixels with walls, mask, source, receiver, spectrogram and pose. The spectrogram
/// does not move. The pose is a line from the middle along the beam, which turns but never shifts.
void write_image(const Sample& sample, Pose pose, Inputs inputs, std::span<float> image);

/// Fills kArea pixels of each. Weights are 1 where a label is defined, and else both are 0. Returns
/// the weights' sum.
std::int64_t write_targets(std::span<const Figures> labels, Pose pose, std::span<float> targets,
                           std::span<float> weights);

}  // namespace echofield::learn::paper
