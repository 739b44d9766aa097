#pragma once

#include <cstdint>
#include <span>

namespace echofield::sim {

/// Where a decay can no longer be seen, and what is to be assumed from there on.
struct DecayEnd {
  std::int64_t steps = 0;  ///< that are kept
  double noise = 0;        ///< energy in each step; 0 if the response ends before any floor
  double tail = 0;         ///< the decay's energy after the kept steps
  double slope_db = 0;     ///< of the tail, for each step; 0 if it has none
};

/// The iteration of Lundeby, Vigran, Bietz and Vorländer (1995), on a band's energy in equal steps.
/// It also tells a noise floor from a decay that is cut off. `steps` is 0 if nothing decays.
DecayEnd find_decay_end(std::span<const double> energy, double step_s, double bandwidth_hz);

}  // namespace echofield::sim
