#pragma once

#include "sim/core/bands.hpp"

namespace echofield::sim {

/// Sound this near an arrival counts as part of it.
inline constexpr double kDirectS = 0.0025;
/// EDT is withheld where the first arrival leaves under 4 dB of its range of 10, as it does near a
/// source. So short a stretch of the curve shows a few reflections, and no decay.
inline constexpr double kLeastShareForEdt = 0.25;

/// A model's sketch of a room needs a number there too, however uncertain.
enum class ShortEdt { withheld, fitted };

/// One response's parameters by octave, 125 Hz to 4 kHz; NaN where undefined.
struct Parameters {
  float t30_s[kReportedBands];
  float edt_s[kReportedBands];
  float c50_db[kReportedBands];
  float drr_db[kReportedBands];
};

}  // namespace echofield::sim
