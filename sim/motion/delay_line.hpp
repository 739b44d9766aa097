#pragma once

#include <map>

#include "sim/motion/recording.hpp"

namespace echofield::sim {

/// A delay that changes with time, by band-limited interpolation (Smith and Gossett, 1984).
class DelayLine {
 public:
  /// The samples that are read on either side of a moment.
  static constexpr int kReach = 32;

  /// What is emitted at one moment is heard at another. Between knots, all three run straight.
  struct Knot {
    double emitted, heard;  ///< in samples
    float gain;
  };

  /// What is heard from the first knot up to the last. `sound` reaches more than kReach past every
  /// knot's emission on both sides.
  Excerpt operator()(const Excerpt& sound, std::span<const Knot> knots);

 private:
  /// Windowed sincs by fraction of a sample, which drop what a rise in pitch by this factor would
  /// take past half the sample rate.
  const std::vector<float>& sincs_for(double pitch_ratio);

  std::map<int, std::vector<float>> sincs_;  ///< by the rise in per cent
};

}  // namespace echofield::sim
