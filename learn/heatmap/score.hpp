#pragma once

#include <array>
#include <span>

#include "learn/heatmap/features.hpp"

namespace echofield::learn {

/// Sums from which a mean and a deviation follow. Those of several ranks add up.
struct Moments {
  double count = 0;
  double sum = 0;
  double sum_of_squares = 0;

  void add(double value);
  /// NaN if nothing was added.
  double mean() const;
  double deviation() const;
};

/// The errors of "Scene-wide Acoustic Parameter Estimation", 4.2: the mean over a map's defined
/// pixels of the absolute error in dB, or for times in percent of the truth. Each band of each map
/// counts once.
struct Score {
  std::array<Moments, kQuantities.size()> errors;

  void add(const Heatmap& estimate, const Heatmap& truth);
  void add(const Score& other);
};

/// The paper's "input rir" baseline: the references' mean figures at every pixel inside.
Heatmap input_rir_baseline(const FloorMap& map, std::span<const Reference> references);

}  // namespace echofield::learn
