#pragma once

#include "sim/core/bands.hpp"

namespace echofield::sim {

/// One response's parameters by octave, 125 Hz to 4 kHz; NaN where undefined.
struct Parameters {
  float t30_s[kReportedBands];
  float edt_s[kReportedBands];
  float c50_db[kReportedBands];
  float drr_db[kReportedBands];
};

}  // namespace echofield::sim
