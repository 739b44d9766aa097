#pragma once

#include "sim/core/device.hpp"
#include "sim/echogram/layout.hpp"

/// An exact path as a signal: an impulse at its fractional delay, coloured by zero-phase low-pass
/// filters at the band edges. That is the top band's amplitude, plus the step at each edge.
namespace echofield::sim {

inline constexpr int kImpulseReach = 32;

/// A windowed sinc, tabulated at `phases` + 1 delays from 0 to 1 sample. Each row has kLanes zeros
/// before and after, so that any load may overlap it.
struct PulseFilter {
  std::int32_t offset, row_size;  ///< in the table
  std::int32_t reach;             ///< samples either side of the delay
  std::int32_t phases;
};

/// Filter b passes bands 0 to b; the last passes everything.
struct PulseFilters {
  const float* table;
  int count;
  /// Last here and in kernels: g++ 12 misplaces the padding after a long array, which the emulated
  /// build must clear.
  PulseFilter filter[kBands];
};

/// Fills `table`, which must outlive the filters.
PulseFilters tabulate_pulse_filters(int sample_rate, DeviceArray<float>& table);

struct Pulse {
  Bands steps;  ///< the amplitude of each filter
  Vec3f direction;
  float fraction;
  std::int32_t sample, reach;

  static ECHOFIELD_KERNEL Pulse of(const StoredPath& path, Vec3f direction, double delay,
                                   const PulseFilters& filters) {
    const Bands amplitude = sqrt(path.levels.energy());
    const double whole = floor(delay);
    Pulse pulse{0, direction, static_cast<float>(delay - whole), static_cast<std::int32_t>(whole),
                0};
    for (int band = filters.count - 1; band >= 0; --band) {
      const float step = amplitude[band] - (band + 1 < filters.count ? amplitude[band + 1] : 0);
      pulse.steps.set(band, step);
      if (step != 0) pulse.reach = max(pulse.reach, filters.filter[band].reach);
    }
    return pulse;
  }

  /// The two tabulated delays on either side of this one, indexed by sample, and their amplitudes.
  struct Taps {
    int earlier, later;
    float earlier_gain, later_gain;
  };
  ECHOFIELD_KERNEL Taps taps(const PulseFilters& filters, int band) const {
    const PulseFilter& filter = filters.filter[band];
    const float place = fraction * static_cast<float>(filter.phases);
    const int phase = min(static_cast<int>(place), filter.phases - 1);
    const int earlier =
        filter.offset + phase * filter.row_size + kLanes + filter.reach - 1 - sample;
    const float later_gain = steps[band] * (place - static_cast<float>(phase));
    return {earlier, earlier + filter.row_size, steps[band] - later_gain, later_gain};
  }

  /// Adds the samples from `from`, a multiple of kLanes, up to `to`, in whole packs.
  ECHOFIELD_KERNEL void add(const PulseFilters& filters, int from, int to, float* shape) const {
    const float* table = filters.table;
    for (int band = 0; band < filters.count; ++band) {
      if (steps[band] == 0) continue;
      const int own_reach = filters.filter[band].reach;
      const Taps near = taps(filters, band);
      const int end = min(to, sample + own_reach + 1);
      for (int n = max(from, (sample + 1 - own_reach) & -kLanes); n < end; n += kLanes) {
        const Lanes later = fma(Lanes::load(table + (near.later + n)), near.later_gain,
                                Lanes::load(shape + (n - from)));
        fma(Lanes::load(table + (near.earlier + n)), near.earlier_gain, later)
            .store(shape + (n - from));
      }
    }
  }
  /// Likewise, over what was there.
  ECHOFIELD_KERNEL void write(const PulseFilters& filters, int from, int to, float* shape) const {
    for (int n = from; n < to; n += kLanes) Lanes(0).store(shape + (n - from));
    add(filters, from, to, shape);
  }
};

}  // namespace echofield::sim
