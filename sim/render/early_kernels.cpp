#include "sim/core/kokkos.hpp"
#include "sim/render/early.hpp"
#include "sim/render/harmonics.hpp"

namespace echofield::sim {
namespace {

struct PulseMaker {
  RenderRows rows;
  Pulse* pulses;
  PulseFilters filters;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const RenderRow& row = rows.rows[rows.row_of_path(index)];
    const StoredPath& path = row.echogram.paths()[index - row.first_path];
    pulses[index] = Pulse::of(path, row.axes.own(path.from()),
                              static_cast<double>(path.delay_ms) * rows.samples_per_ms, filters);
  }
};

struct PulseAdder {
  static constexpr int kTile = kGpuLayout ? 1 : 512;

  RenderRows rows;
  const Pulse* pulses;
  int tiles;  ///< in each row
  PulseFilters filters;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const RenderRow& row = rows.rows[index / tiles];
    const int start = static_cast<int>(index % tiles) * kTile;
    const int end = min(start + kTile, row.length);
    for (int i = 0; i < row.echogram.header().paths; ++i) {
      const Pulse& pulse = pulses[row.first_path + i];
      const int from = max(start, (pulse.sample + 1 - pulse.reach) & -kLanes);
      const int to = min(end, pulse.sample + pulse.reach + 1);
      if (from >= to) continue;
      Lanes shape[kTile / kLanes];
      pulse.write(filters, from, to, shape);
      for (int n = from; n < min(to, 2); ++n) {
        shape[0].set(n - from, shape[0][n - from] + precursor(pulse, n));
      }

      for (int channel = 0; channel < rows.channels; ++channel) {
        const float gain =
            harmonic(channel, pulse.direction.x, pulse.direction.y, pulse.direction.z);
        float* out = row.samples + std::int64_t{channel} * row.length;
        for (int n = from; n < to; n += kLanes) {
          store_some(fma(shape[(n - from) / kLanes], gain, load_some(out + n, end - n)), out + n,
                     end - n);
        }
      }
    }
  }

  /// What a very early impulse would have before sample 0, as sample 0 or 1 can stand in for it:
  /// the two keep its sum and its centre, and so the impulse's amplitude and delay.
  ECHOFIELD_KERNEL float precursor(const Pulse& pulse, int sample) const {
    const Pulse::Taps taps = pulse.taps(filters, filters.count - 1);
    float total = 0;
    for (int n = pulse.sample + 1 - kImpulseReach; n < 0; ++n) {
      const float tap = filters.table[taps.earlier + n] * taps.earlier_gain +
                        filters.table[taps.later + n] * taps.later_gain;
      total += tap * static_cast<float>(sample == 0 ? 1 - n : n);
    }
    return total;
  }
};

}  // namespace

EarlyRenderer::EarlyRenderer(int sample_rate) {
  std::vector<float> table;
  filters_ = PulseFilters::tabulate(sample_rate, table);
  table_.assign(table);
  filters_.table = table_.data();
}

void EarlyRenderer::render(const RenderRows& rows, int last_sample) {
  pulses_.resize(rows.paths);
  const int tiles = divide_up(last_sample + filters_.filter[0].reach + 2, PulseAdder::kTile);
  launch("sim::make_pulses", rows.paths, PulseMaker{rows, pulses_.data(), filters_});
  launch("sim::add_pulses", std::int64_t{rows.count} * tiles,
         PulseAdder{rows, pulses_.data(), tiles, filters_});
}

}  // namespace echofield::sim
