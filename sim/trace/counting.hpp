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

/// Adds a receiver's share of the late volumes' sums, which are `length` apart, to the `used`
/// first.
template <class T>
ECHOFIELD_KERNEL void add_blend(const ReceiversView& receivers, int slot, const T* sums, int length,
                                int used, T* to) {
  const Blend& blend = receivers.blends[slot];
  for (int number = 0; number < blend.count; ++number) {
    const Blend::Part part = blend.parts[number];
    const T* late = sums + (receivers.late.first_slot + part.volume) * length;
    for (int i = 0; i < used; ++i) to[i] = fma(late[i], part.weight, to[i]);
  }
}

/// A receiver's whole tail: its own sums, and its share of the late volumes'. `late` is scratch.
ECHOFIELD_KERNEL void whole_tail(const Batch& batch, const UnitView& view, int slot, int bins,
                                 Bands* late, Bands* tail) {
  const TallyView& tally = view.tally;
  const Bands* own = tally.sums + slot * kMaxBins;
  for (int bin = 0; bin < bins; ++bin) tail[bin] = own[bin];
  if (view.receivers.late.count == 0) return;
  for (int bin = 0; bin <= bins; ++bin) late[bin] = 0;
  add_blend(view.receivers, slot, tally.sums, kMaxBins, bins + 1, late);

  // The bins of each volume count from its own distance to the source.
  const Blend& blend = view.receivers.blends[slot];
  float shift_ms = 0;
  for (int number = 0; number < blend.count; ++number) {
    const Blend::Part part = blend.parts[number];
    shift_ms +=
        part.weight * batch.ms_per_m *
        (tally.origins_m[slot] - tally.origins_m[view.receivers.late.first_slot + part.volume]);
  }
  for (int bin = 0, from = 0; bin < bins && from <= bins;) {
    const float end_ms = bin_start_ms(bin + 1) + shift_ms, from_end_ms = bin_start_ms(from + 1);
    const float overlap_ms =
        min(end_ms, from_end_ms) - max(bin_start_ms(bin) + shift_ms, bin_start_ms(from));
    tail[bin] = fma(late[from], max(overlap_ms, 0.0F) / bin_width_ms(from), tail[bin]);
    ++(end_ms < from_end_ms ? bin : from);
  }
}

}  // namespace echofield::sim
