#include "sim/core/kokkos.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {
namespace {

/// More threads than this to a unit would spend their time summing copies.
constexpr int kMostCopies = 8;

struct OriginFinder {
  Batch batch;
  float* origins_m;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, batch.slots);
    const UnitView& view = batch.units[unit];
    const bool used = slot < view.receivers.count;
    origins_m[index] =
        used ? static_cast<float>(norm(view.source - view.receivers.by_slot[slot].position)) : 0;
  }
};

/// The track-length estimator: energy at a receiver is the sum of its rays' energies times their
/// chords, over its volume.
struct CountFlusher {
  Batch batch;
  TallyView tally;
  const Progress* progress;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, batch.slots);
    const ReceiversView& receivers = batch.units[unit].receivers;
    const CountedStretch& stretch = progress[unit].to_flush;
    if (slot >= receivers.count || stretch.to_m == 0) return;
    const float origin_m = tally.origins_m[index];
    const Bands scale =
        stretch.energy_per_weight * receivers.radius_m * receivers.by_slot[slot].per_volume;
    const int first = min(bin_at((stretch.from_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
    const int last = min(bin_at((stretch.to_m - origin_m) * batch.ms_per_m), kMaxBins - 1);

    BandCounts* counts = tally.counts_of(tally.copy_index(unit, 0)) + slot * kCountStride;
    for (int bin = first; bin <= last; ++bin) {
      const Bands air = batch.through_air(origin_m + bin_centre_ms(bin) / batch.ms_per_m);
      tally.sums[index * kMaxBins + bin] += take(counts + bin, kCountStride) * scale * air;
    }
    if (tally.cell_counts == nullptr) return;
    PairCounts* cell_counts = tally.cell_counts_of(tally.copy_index(unit, 0)) + slot * kCellStride;
    const BandPairs pair_scale = pair_sums(scale);
    for (int cell = first / kBinsPerSpan * kCells; cell < (last / kBinsPerSpan + 1) * kCells;
         ++cell) {
      tally.cell_sums[index * kMaxSpans * kCells + cell] +=
          take(cell_counts + cell, kCellStride) * pair_scale;
    }
  }

  /// Empties all the copies of a count.
  template <int N>
  ECHOFIELD_KERNEL Pack<float, N> take(Pack<std::int64_t, N>* count, int slot_stride) const {
    const std::int64_t stride = std::int64_t{slot_stride} * batch.slots;
    Pack<std::int64_t, N> total = *count;
    *count = 0;
    for (int copy = 1; copy < tally.copies; ++copy) {
      total += count[copy * stride];
      count[copy * stride] = 0;
    }
    return total.template as<float>() * (1 / kCountsPerWeight);
  }
};

}  // namespace

std::size_t Tally::bytes(const Batch& batch) const {
  const std::size_t directions =
      keep_directions_ ? kCellStride * (sizeof(PairCounts) + sizeof(BandPairs)) : 0;
  return batch.all_slots() * (kCountStride * (sizeof(BandCounts) + sizeof(Bands)) + directions);
}

TallyView Tally::start(const Batch& batch) {
  const int copies =
      kGpuLayout ? 1 : clamp(device::concurrency() / batch.unit_count, 1, kMostCopies);
  const std::int64_t slots = batch.all_slots();
  // Flushing leaves every count at zero, so only the sums need clearing.
  counts_.resize(slots * copies * kCountStride);
  epoch_tallies_.resize(std::int64_t{batch.unit_count} * copies);
  sums_.resize(slots * kMaxBins);
  sums_.zero();
  if (keep_directions_) {
    cell_counts_.resize(slots * copies * kCellStride);
    cell_sums_.resize(slots * kMaxSpans * kCells);
    cell_sums_.zero();
  }
  origins_m_.resize(slots);
  launch("sim::find_origins", slots, OriginFinder{batch, origins_m_.data()});
  return {counts_.data(), cell_counts_.data(), epoch_tallies_.data(),
          sums_.data(),   cell_sums_.data(),   origins_m_.data(),
          copies,         batch.slots};
}

void Tally::flush(const Batch& batch, const TallyView& view, const Progress* progress) {
  launch("sim::flush", batch.all_slots(), CountFlusher{batch, view, progress});
}

}  // namespace echofield::sim
