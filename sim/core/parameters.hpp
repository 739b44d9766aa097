#pragma once

#include "sim/core/bands.hpp"

namespace echofield::sim {

/// Sound this near an arrival counts as part of it.
inline constexpr double kDirectS = 0.0025;
/// EDT is withheld where the first arrival leaves under 4 dB of its range of 10, as it does near a
/// source. So short a stretch of the curve shows a few reflections, and no decay.
inline constexpr double kLeastShareForEdt = 0.25;

/// Two reflections that arrive together can stand 5 dB above the direct sound. So the first
/// arrival, which is the first millisecond, counts as direct if it has this share of the
/// strongest's energy.
inline constexpr double kLeastShareOfFirst = 0.3, kFirstArrivalS = 0.001;
/// Otherwise it is the first arrival with this share, since near equals change places too easily.
inline constexpr double kLeastShareOfTie = 0.63;

/// A model must be given its inputs as it learnt them. Up to solver 3 direct sound was the
/// strongest path or sample, and EDT was never withheld. In a waveform the octave filters spread
/// direct sound over the decay curve, and 8 dB above the noise were enough.
enum class Definitions { current, solver_3 };

/// One response's parameters by octave, 125 Hz to 4 kHz; NaN where undefined.
struct Parameters {
  float t30_s[kReportedBands];
  float edt_s[kReportedBands];
  float c50_db[kReportedBands];
  float drr_db[kReportedBands];
};

}  // namespace echofield::sim
