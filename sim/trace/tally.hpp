#pragma once

#include "sim/core/device.hpp"
#include "sim/echogram/grid.hpp"
#include "sim/trace/progress.hpp"

namespace echofield::sim {

/// Bins from one receiver's counts to the next's: whole spans, but no multiple of a cache's stride.
inline constexpr int kCountStride = kMaxBins + kBinsPerSpan;
inline constexpr int kCellStride = kCountStride / kBinsPerSpan * kCells;
using PairCounts = Pack<std::int64_t, kBandPairs>;

/// What rays leave with receivers. Counts hold the last few epochs, in their scale; sums hold
/// energy. On a CPU each thread that shares a unit has its own copy of the counts; a GPU adds
/// atomically.
struct TallyView {
  BandCounts* counts;         ///< by unit, copy, slot, bin
  PairCounts* cell_counts;    ///< by unit, copy, slot, span, cell; null if directions are left out
  EpochTally* epoch_tallies;  ///< by unit, copy
  Bands* sums;                ///< by unit, slot, bin
  BandPairs* cell_sums;       ///< by unit, slot, span, cell
  float* origins_m;           ///< by unit, slot: the straight distance from the source
  int copies;
  int slots;

  /// Among the copies of all units, as `counts_of` takes it.
  ECHOFIELD_KERNEL std::int64_t copy_index(int unit, int copy) const {
    return std::int64_t{unit} * copies + copy;
  }
  ECHOFIELD_KERNEL BandCounts* counts_of(std::int64_t copy) const {
    return counts + copy * slots * kCountStride;
  }
  ECHOFIELD_KERNEL PairCounts* cell_counts_of(std::int64_t copy) const {
    return cell_counts == nullptr ? nullptr : cell_counts + copy * slots * kCellStride;
  }
};

class Tally {
 public:
  explicit Tally(bool keep_directions) : keep_directions_(keep_directions) {}

  /// About what `start` allocates on a GPU.
  std::size_t bytes(const Batch& batch) const;
  /// Empty, and sized for the batch.
  TallyView start(const Batch& batch);
  /// Moves the counts that are due into the sums.
  static void flush(const Batch& batch, const TallyView& view, const Progress* progress);

 private:
  bool keep_directions_;
  DeviceArray<BandCounts> counts_{"sim::counts"};
  DeviceArray<PairCounts> cell_counts_{"sim::cell_counts"};
  DeviceArray<EpochTally> epoch_tallies_{"sim::epoch_tallies"};
  DeviceArray<Bands> sums_{"sim::sums"};
  DeviceArray<BandPairs> cell_sums_{"sim::cell_sums"};
  DeviceArray<float> origins_m_{"sim::origins"};
};

}  // namespace echofield::sim
