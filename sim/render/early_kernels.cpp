#include "sim/core/kokkos.hpp"
#include "sim/render/early.hpp"
#include "sim/render/harmonics.hpp"

namespace echofield::sim {
namespace {

using Filter = EarlyRenderer::Filter;
using Filters = EarlyRenderer::Filters;
using Pulse = EarlyRenderer::Pulse;

constexpr int kImpulseReach = 32;
/// Three cycles either side put the slope between the centres of the two bands.
constexpr double kCyclesOfReach = 3;
constexpr int kPhasesAtNyquist = 32;

/// Appends a filter's rows, each with kLanes zeros before and after so that any load may overlap
/// it.
Filter tabulate(double cutoff, int reach, std::vector<float>& table) {
  const Filter filter{static_cast<std::int32_t>(table.size()), 2 * (reach + kLanes), reach,
                      static_cast<std::int32_t>(std::ceil(2 * cutoff * kPhasesAtNyquist))};
  for (int phase = 0; phase <= filter.phases; ++phase) {
    std::vector<double> taps;
    double total = 0;
    for (int n = 1 - reach; n <= reach; ++n) {
      const double t = n - static_cast<double>(phase) / filter.phases;
      const double sinc = t == 0 ? 2 * cutoff : std::sin(2 * kPi * cutoff * t) / (kPi * t);
      total += taps.emplace_back(sinc * (1 + std::cos(kPi * t / reach)));
    }
    table.resize(table.size() + kLanes);
    for (const double tap : taps) table.push_back(static_cast<float>(tap / total));
    table.resize(table.size() + kLanes);
  }
  return filter;
}

struct PulseMaker {
  RenderRows rows;
  Filters filters;
  Pulse* pulses;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const RenderRow& row = rows.rows[rows.row_of_path(index)];
    const StoredPath& path = row.echogram.paths()[index - row.first_path];
    const Bands amplitude = sqrt(path.levels.energy());
    const double delay = static_cast<double>(path.delay_ms) * rows.samples_per_ms;
    Pulse& pulse = pulses[index];
    pulse.steps = 0;
    pulse.reach = 0;
    for (int band = filters.count - 1; band >= 0; --band) {
      const float step = amplitude[band] - (band + 1 < filters.count ? amplitude[band + 1] : 0);
      pulse.steps.set(band, step);
      if (step != 0) pulse.reach = max(pulse.reach, filters.filter[band].reach);
    }
    pulse.direction = path.from();
    pulse.sample = static_cast<std::int32_t>(delay);
    pulse.fraction = static_cast<float>(delay - pulse.sample);
  }
};

struct PulseAdder {
  static constexpr int kTile = kGpuLayout ? 1 : 512;

  RenderRows rows;
  Filters filters;
  const Pulse* pulses;
  int tiles;  ///< in each row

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
      for (int n = from; n < to; n += kLanes) shape[(n - from) / kLanes] = 0;
      for (int band = 0; band < filters.count; ++band) {
        if (pulse.steps[band] != 0) add_filter(pulse, band, from, to, shape);
      }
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

  /// The two tabulated delays on either side of a pulse's, indexed by sample, and their amplitudes.
  struct Taps {
    int earlier, later;
    float earlier_gain, later_gain;
  };
  ECHOFIELD_KERNEL Taps taps_of(const Pulse& pulse, int band) const {
    const Filter& filter = filters.filter[band];
    const float place = pulse.fraction * static_cast<float>(filter.phases);
    const int phase = min(static_cast<int>(place), filter.phases - 1);
    const int earlier =
        filter.offset + phase * filter.row_size + kLanes + filter.reach - 1 - pulse.sample;
    const float later_gain = pulse.steps[band] * (place - static_cast<float>(phase));
    return {earlier, earlier + filter.row_size, pulse.steps[band] - later_gain, later_gain};
  }

  ECHOFIELD_KERNEL void add_filter(const Pulse& pulse, int band, int from, int to,
                                   Lanes* shape) const {
    const int reach = filters.filter[band].reach;
    const Taps taps = taps_of(pulse, band);
    const int end = min(to, pulse.sample + reach + 1);
    for (int n = max(from, (pulse.sample + 1 - reach) & -kLanes); n < end; n += kLanes) {
      Lanes& value = shape[(n - from) / kLanes];
      value = fma(Lanes::load(filters.table + (taps.earlier + n)), taps.earlier_gain,
                  fma(Lanes::load(filters.table + (taps.later + n)), taps.later_gain, value));
    }
  }

  /// What a very early impulse would have before sample 0, as sample 0 or 1 can stand in for it:
  /// the two keep its sum and its centre, and so the impulse's amplitude and delay.
  ECHOFIELD_KERNEL float precursor(const Pulse& pulse, int sample) const {
    const Taps taps = taps_of(pulse, filters.count - 1);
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
  for (int band = 0; band + 1 < kBands; ++band) {
    const double cutoff = band_centre_hz(band) * std::sqrt(2.0) / sample_rate;
    if (cutoff >= 0.5) break;
    filters_.filter[filters_.count++] =
        tabulate(cutoff, static_cast<int>(std::ceil(kCyclesOfReach / cutoff)), table);
  }
  filters_.filter[filters_.count++] = tabulate(0.5, kImpulseReach, table);
  table_.assign(table);
  filters_.table = table_.data();
}

void EarlyRenderer::render(const RenderRows& rows, int last_sample) {
  pulses_.resize(rows.paths);
  const int tiles = divide_up(last_sample + filters_.filter[0].reach + 2, PulseAdder::kTile);
  launch("sim::make_pulses", rows.paths, PulseMaker{rows, filters_, pulses_.data()});
  launch("sim::add_pulses", std::int64_t{rows.count} * tiles,
         PulseAdder{rows, filters_, pulses_.data(), tiles});
}

}  // namespace echofield::sim
