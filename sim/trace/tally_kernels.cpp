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
    const bool used = slot < view.listeners.count;
    origins_m[index] =
        used ? static_cast<float>(norm(view.source - view.listeners.listeners[slot].position)) : 0;
  }
};

/// The track-length estimator: energy at a receiver is the sum of its rays' energies times their
/// chords, over its volume.
struct Settler {
  Batch batch;
  TallyView tally;
  const Progress* progress;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, batch.slots);
    const ListenersView& listeners = batch.units[unit].listeners;
    if (slot >= listeners.count || progress[unit].population == 0) return;
    const float origin_m = tally.origins_m[index];
    const Bands scale = progress[unit].energy_per_weight * listeners.radius_m *
                        listeners.listeners[slot].per_volume;
    const int first =
        min(bin_at((progress[unit].start_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
    int furthest_m = 0;
    for (int copy = 0; copy < tally.copies; ++copy) {
      furthest_m = max(furthest_m, tally.censuses[tally.sheet(unit, copy)].furthest_m);
    }
    const int last =
        min(bin_at((static_cast<float>(furthest_m) - origin_m) * batch.ms_per_m), kMaxBins - 1);

    const std::int64_t sheet = tally.sheet(unit, 0);
    for (int bin = first; bin <= last; ++bin) {
      const Bands weight = take(tally.counts_of(sheet) + bin * batch.slots + slot,
                                std::int64_t{kMaxBins} * batch.slots);
      const Bands air = batch.through_air(origin_m + bin_centre_ms(bin) / batch.ms_per_m);
      tally.sums[index * kMaxBins + bin] += weight * scale * air;
    }
    if (tally.cell_counts == nullptr) return;
    BandPairs pair_scale = 0;
    for (int pair = 0; pair < kBandPairs; ++pair)
      pair_scale.set(pair, scale[2 * pair] + scale[2 * pair + 1]);
    for (int span = first / kBinsPerSpan; span <= last / kBinsPerSpan; ++span) {
      PairCounts* counts = tally.cell_counts_of(sheet) + (span * batch.slots + slot) * kCells;
      BandPairs* sums = tally.cell_sums + (index * kMaxSpans + span) * kCells;
      for (int cell = 0; cell < kCells; ++cell) {
        sums[cell] +=
            take(counts + cell, std::int64_t{kMaxSpans} * batch.slots * kCells) * pair_scale;
      }
    }
  }

  /// Empties the copies of a count, which lie `stride` apart.
  template <int N>
  ECHOFIELD_KERNEL Pack<float, N> take(Pack<std::int64_t, N>* count, std::int64_t stride) const {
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

TallyView Tally::start(const Batch& batch) {
  const int copies =
      kGpuLayout ? 1 : clamp(device::concurrency() / batch.unit_count, 1, kMostCopies);
  const std::int64_t slots = batch.all_slots();
  // Settling leaves every count at zero, so only the sums need clearing.
  counts_.resize(slots * copies * kMaxBins);
  censuses_.resize(std::int64_t{batch.unit_count} * copies);
  sums_.resize(slots * kMaxBins);
  sums_.zero();
  if (keep_directions_) {
    cell_counts_.resize(slots * copies * kMaxSpans * kCells);
    cell_sums_.resize(slots * kMaxSpans * kCells);
    cell_sums_.zero();
  }
  origins_m_.resize(slots);
  launch("sim::find_origins", slots, OriginFinder{batch, origins_m_.data()});
  return {counts_.data(),    cell_counts_.data(), censuses_.data(), sums_.data(),
          cell_sums_.data(), origins_m_.data(),   copies,           batch.slots};
}

void Tally::settle(const Batch& batch, const TallyView& view, const Progress* progress) {
  launch("sim::settle", batch.all_slots(), Settler{batch, view, progress});
}

}  // namespace echofield::sim
