#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "learn/heatmap/heatmap.hpp"
#include "sim/analysis/beam.hpp"

namespace echofield::workflows {

/// Throws InputError unless the dataset holds the directions that a beam needs.
void require_directions(const io::Dataset& dataset);

/// Hears a dataset's rows through a beam, or without one from all sides. Several threads may ask
/// for parameters and figures at once.
class Microphone {
 public:
  explicit Microphone(const io::Dataset& dataset, std::optional<sim::Beam> beam = {});

  const std::optional<sim::Beam>& beam() const { return beam_; }
  std::vector<sim::Parameters> parameters(io::RowRange rows) const;
  std::vector<learn::Figures> figures(io::RowRange rows) const;
  /// At the dataset's sample rate.
  std::vector<float> signal(std::int64_t row) const;

 private:
  const io::Dataset& dataset_;
  std::optional<sim::Beam> beam_;
};

}  // namespace echofield::workflows
