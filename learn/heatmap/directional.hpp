#pragma once

#include <array>

#include "learn/heatmap/heatmap.hpp"
#include "sim/analysis/beam.hpp"

/// The directional variant of "Scene-wide Acoustic Parameter Estimation".
namespace echofield::learn {

/// What a model's maps are of.
enum class Directional {
  no,            ///< an omnidirectional microphone
  with_pose,     ///< a sim::Beam, whose direction in the plan the model is told
  without_pose,  ///< a beam whose direction it is not told: the paper's ablation
};

inline constexpr std::array<sim::Beam, 5> kTableBeams{{{0}, {72}, {144}, {216}, {288}}};

/// Leaves defined only what the paper's Table 2 scores: C50 at 250, 1000 and 4000 Hz.
inline Heatmap table_two_part(Heatmap heatmap) {
  for (Figures& figures : heatmap.pixels) {
    for (int c = 0; c < kMapChannels; ++c) {
      if (c / kReportedBands != kC50 || c % kReportedBands % 2 == 0) figures[c] = NAN;
    }
  }
  return heatmap;
}

}  // namespace echofield::learn
