#pragma once

/// The state of a trace. A round follows its rays from the source to the end of the decay, in
/// epochs of a few reflections; between epochs they are counted and drawn afresh.

#include "sim/trace/receivers_view.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

/// When a round may stop.
struct Horizon {
  float wanted_m;  ///< the response's length, as a flight; 0 if it is as long as the decay needs
  float limit_m;
};

/// What one epoch's rays came to.
struct EpochTally {
  BandCounts zone_weight[kMaxZones];
  BandCounts leaked_weight;
  std::int64_t flying, going_on, landed;  ///< how many are in each list
  std::int32_t furthest_m;                ///< rounded up
};

struct ZoneState {
  Bands weight;
  Bands importance;  ///< the children that a unit of weight deserves
  Bands exposure;    ///< energy times length, so far
};

/// Counts that share a scale: those of some epochs in a row.
struct CountedStretch {
  Bands energy_per_weight;
  float from_m, to_m;
};

/// When a trace's noise is measured.
struct Checks {
  int count, last_round, next_round;
};

/// What the host learns of a trace.
struct Outcome {
  std::int64_t leaked_rays, segments;
  std::int64_t slots;  ///< the lanes that were launched to follow those segments
  float leaked_share;  ///< summed over rounds
  int rounds;          ///< those that are complete
  bool finished, converged, decayed;
};

struct Progress {
  ZoneState zones[kMaxZones];
  EpochTally epoch_tally;
  Bands energy_per_weight;  ///< without air
  Bands rescale;            ///< from the last epoch's weights to this one's
  Bands band_importance;    ///< how much each band still matters
  Bands counts_per_m;       ///< that a unit of weight leaves in a receiver
  CountedStretch counting;
  Checks checks;
  double comb_offset;       ///< from 0 to 1, for resampling
  float start_m, end_m;     ///< of this epoch
  float stop_m;             ///< of every round; 0 while it is being sought
  int parents, population;  ///< in the last epoch and this; 0 between rounds
  int epoch;
  int turn;                   ///< which of the two arrays of rays is in use
  std::int64_t last_segment;  ///< of this launch
  bool paused;
  Outcome outcome;
};

}  // namespace echofield::sim
