#pragma once

/// The state of a unit's rays. A round follows them from the source to the end of the decay, in
/// epochs of a few reflections; between epochs they are counted and drawn afresh.

#include "sim/trace/batch.hpp"

namespace echofield::sim {

struct Ray {
  Bands weight;  ///< each band's weights sum to about 1 at the start of an epoch
  Vec3f position, direction;
  float length_m;
  std::int32_t triangle;  ///< that it has just hit, or -1 at the source
  std::int32_t image;     ///< its node in the ImageTree, while its path is one of those
  std::int32_t zone;
  std::int32_t first_cell;  ///< of the direction in which it left the source
};

/// When a round may stop.
struct Horizon {
  float wanted_m;  ///< the response's length, as a flight; 0 if it is as long as the decay needs
  float limit_m;
};

/// Sums are integers, so their order does not matter.
using BandCounts = Pack<std::int64_t, kBands>;
inline constexpr float kCountsPerWeight = 0x1p49F;

/// What one epoch's rays came to.
struct EpochTally {
  BandCounts zone_weight[kMaxZones];
  BandCounts leaked_weight;
  std::int64_t leaked_rays, segments;
  std::int32_t furthest_m;  ///< rounded up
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

struct Progress {
  ZoneState zones[kMaxZones];
  Bands energy_per_weight;  ///< without air
  Bands rescale;            ///< from the last epoch's weights to this one's
  Bands band_importance;    ///< how much each band still matters
  CountedStretch counting;
  CountedStretch to_flush;  ///< empty unless it is due
  double comb_offset;       ///< from 0 to 1, for resampling
  float start_m, end_m;     ///< of this epoch
  float stop_m;             ///< of every round; 0 while it is being sought
  int parents, population;  ///< in the last epoch and this; 0 once the round is over
  int rounds, epoch;        ///< those that are complete
  bool finished, converged, decayed;
  std::int64_t leaked_rays, segments;
  float leaked_share;  ///< summed over rounds
};

}  // namespace echofield::sim
