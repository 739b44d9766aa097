#pragma once

/// A team's work on its trace's tally.

#include "sim/core/team.hpp"
#include "sim/trace/batch.hpp"

namespace echofield::sim {

template <int N>
ECHOFIELD_KERNEL void add_to(Pack<Count, N>& total, Pack<float, N> amount) {
  const auto counts = amount.template as<Count>();
  if constexpr (kGpuLayout) {
    for (int i = 0; i < N; ++i) Team::add(reinterpret_cast<Count*>(&total)[i], counts[i]);
  } else {
    total += counts;
  }
}

/// Empties a count.
template <int N>
ECHOFIELD_KERNEL Pack<float, N> take(Pack<Count, N>& count) {
  const Pack<Count, N> total = count;
  count = 0;
  return total.template as<float>() * (1 / kCountsPerWeight);
}

/// Flushing leaves every count at zero, so only the sums need clearing.
ECHOFIELD_KERNEL void start_tally(const Team& team, const UnitView& view) {
  const TallyView tally = view.tally;
  const int count = view.receivers.late.first_slot + view.receivers.late.count;
  team.each(view.receivers.all_slots(), [&](int slot) {
    tally.origins_m[slot] =
        slot < count ? static_cast<float>(norm(view.source - view.receivers.by_slot[slot].position))
                     : 0;
  });
  team.each(count * kMaxBins, [sums = tally.sums](int bin) { sums[bin] = 0; });
  team.each(tally.cell_sums == nullptr ? 0 : count * kMaxSpans * kCells,
            [sums = tally.cell_sums](int cell) { sums[cell] = 0; });
}

/// Moves one receiver's counts into its sums, by the track-length estimator: energy is the sum of
/// the rays' energies times their chords, over the volume.
ECHOFIELD_KERNEL void flush(const Batch& batch, const UnitView& view, int slot, bool cells_too) {
  const TallyView& tally = view.tally;
  const CountedStretch& stretch = view.progress->counting;
  const float origin_m = tally.origins_m[slot];
  const Bands scale =
      stretch.energy_per_weight * view.receivers.radius_m * view.receivers.by_slot[slot].per_volume;
  const int first = min(bin_at((stretch.from_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
  const int last = min(bin_at((stretch.to_m - origin_m) * batch.ms_per_m), kMaxBins - 1);
  for (int bin = first; bin <= last; ++bin) {
    const Bands air = batch.through_air(origin_m + bin_centre_ms(bin) / batch.ms_per_m);
    tally.sums[slot * kMaxBins + bin] += take(tally.counts[count_index(slot, bin)]) * scale * air;
  }
  if (!cells_too || tally.cell_counts == nullptr) return;
  const BandPairs pair_scale = pair_sums(scale) * 0.5F;
  for (int span = first / kBinsPerSpan; span <= last / kBinsPerSpan; ++span) {
    BandPairs* sums = tally.cell_sums + (slot * kMaxSpans + span) * kCells;
    const int index = count_index(slot, span * kBinsPerSpan);
    for (int cell = 0; cell < kCells; ++cell)
      sums[cell] += take(tally.cell_counts[cell_count_index(index, cell)]) * pair_scale;
  }
}

/// Writes the first `used` of a receiver's own sums plus its share of the late volumes'. Each has
/// `length` of them.
template <class T>
ECHOFIELD_KERNEL void blend(const ReceiversView& receivers, int slot, const T* sums, int length,
                            int used, T* to) {
  const T* from = sums + slot * length;
  const int parts = receivers.late.count == 0 ? 0 : receivers.blends[slot].count;
  for (int i = 0; i < used && parts == 0; ++i) to[i] = from[i];
  for (int number = 0; number < parts; ++number, from = to) {
    const Blend::Part part = receivers.blends[slot].parts[number];
    const T* late = sums + (receivers.late.first_slot + part.volume) * length;
    for (int i = 0; i < used; ++i) to[i] = fma(late[i], part.weight, from[i]);
  }
}

}  // namespace echofield::sim
