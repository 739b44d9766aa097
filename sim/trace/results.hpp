#pragma once

#include "sim/trace/image_sources.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

/// What the rounds so far have brought each receiver.
struct Results {
  Batch batch;
  ImageSourcesView images;
  TallyView tally;
  Progress* progress;

  ECHOFIELD_KERNEL Arrivals at(int unit, int slot) const {
    const std::int64_t index = std::int64_t{unit} * batch.slots + slot;
    const float origin_m = tally.origins_m[index];
    // Only bins that every ray has flown past are whole.
    const int bins = min(bin_at((progress[unit].stop_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
    return {images.paths + index * images.paths_per_slot,
            images.path_counts[index],
            tally.sums + index * kMaxBins,
            bins,
            1 / static_cast<float>(progress[unit].rounds),
            origin_m * batch.ms_per_m};
  }
};

}  // namespace echofield::sim
