#pragma once

#include "sim/core/pack_math.hpp"

namespace echofield::sim {

/// Receivers that stand for the rest when the noise is judged.
inline constexpr int kProbes = 48;

/// What is known of one receiver's T30, EDT and C50, in units of their noise targets.
struct ProbeReceiver {
  Bands estimate[3];
  Bands squares[3];  ///< summed deviations of single rounds
};

}  // namespace echofield::sim
