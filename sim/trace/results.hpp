#pragma once

#include "sim/trace/batch.hpp"

namespace echofield::sim {

/// What the rounds so far have brought one receiver.
ECHOFIELD_KERNEL Arrivals arrivals_at(const Batch& batch, const UnitView& view, int slot) {
  const float origin_m = view.tally.origins_m[slot];
  // Only bins that every ray has flown past are whole.
  const int bins = min(bin_at((view.progress->stop_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
  return {view.images.paths + slot * view.images.paths_per_slot,
          view.images.path_counts[slot],
          view.tally.sums + slot * kMaxBins,
          bins,
          1 / static_cast<float>(view.progress->outcome.rounds),
          origin_m * batch.ms_per_m};
}

}  // namespace echofield::sim
