#pragma once

/// What rays leave with receivers. Counts take the rays as they come, and are flushed into sums,
/// which hold energy.

#include "sim/echogram/grid.hpp"
#include "sim/trace/receivers_view.hpp"

namespace echofield::sim {

/// A GPU's threads add in any order, so its counts are integers, whose scale follows the decay.
using Count = std::conditional_t<kGpuLayout, std::int64_t, float>;
using BandCounts = Pack<Count, kBands>;
using PairCounts = Pack<Count, kBandPairs>;
inline constexpr float kCountsPerWeight = 0x1p49F;

/// The counts of a group's slots lie together, since one ray passes several of them.
ECHOFIELD_KERNEL int count_index(int slot, int bin) {
  return (slot / kGroup * kMaxBins + bin) * kGroup + slot % kGroup;
}
/// For the span in which a count lies.
ECHOFIELD_KERNEL std::uint32_t cell_count_index(std::uint32_t count_index, std::uint32_t cell) {
  return (count_index / (kBinsPerSpan * kGroup) * kCells + cell) * kGroup + count_index % kGroup;
}

struct TallyView {
  BandCounts* counts;
  PairCounts* cell_counts;  ///< null if directions are left out
  Bands* sums;              ///< by slot, bin
  BandPairs* cell_sums;     ///< by slot, span, cell
  float* origins_m;         ///< by slot: the straight distance from the source
};

}  // namespace echofield::sim
