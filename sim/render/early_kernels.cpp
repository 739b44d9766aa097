#include "sim/core/kokkos.hpp"
#include "sim/render/early.hpp"
#include "sim/signal/harmonics.hpp"

namespace echofield::sim {
namespace {

/// Each capsule of an array has pulses of its own; other channels share theirs.
ECHOFIELD_KERNEL int copies_of(const RenderRows& rows) { return max(rows.array.count, 1); }

struct PulseMaker {
  RenderRows rows;
  Pulse* pulses;
  PulseFilters filters;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const std::int64_t number = index / copies_of(rows);
    const RenderRow& row = rows.rows[rows.row_of_path(number)];
    const StoredPath& path = row.echogram.paths()[number - row.first_path];
    const Vec3f from = row.axes.own(path.from());
    const double delay = static_cast<double>(path.delay_ms) * rows.samples_per_ms;
    if (rows.array.count == 0) {
      pulses[index] = Pulse::of(path, from, delay, filters);
      return;
    }
    // The path comes from a point, so its wave is a sphere.
    constexpr double kNearestM = 0.005;
    const Capsule& capsule = rows.array.capsules[index % rows.array.count];
    const double centre_m = delay / rows.array.samples_per_m;
    const Vec3d way = from.as<double>() * centre_m - capsule.position_m.as<double>();
    const double own_m = max(norm(way), kNearestM);
    const double gain =
        capsule.omni_share + (1 - capsule.omni_share) * dot(way, capsule.axis.as<double>()) / own_m;
    pulses[index] = Pulse::of(path, from, own_m * rows.array.samples_per_m, filters);
    pulses[index].steps *= static_cast<float>(gain * centre_m / own_m);
  }
};

struct PulseAdder {
  static constexpr int kTile = kGpuLayout ? 1 : 2048;

  RenderRows rows;
  const Pulse* pulses;
  int tiles;  ///< in each row
  Paths paths;
  PulseFilters filters;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const int copies = copies_of(rows), copy = static_cast<int>(index / tiles % copies);
    const RenderRow& row = rows.rows[index / tiles / copies];
    const int start = static_cast<int>(index % tiles) * kTile;
    const int end = min(start + kTile, row.paths_end);
    if (start >= end) return;
    for (int channel = 0; channel < rows.channels / copies && paths == Paths::reflected;
         ++channel) {
      float* out = row.samples + std::int64_t{copy + channel} * row.length;
      for (int n = start; n < end; n += kLanes) store_some(0, out + n, end - n);
    }
    for (int i = 0; i < row.echogram.header().paths; ++i) {
      if (!is_among(row.echogram.paths()[i], paths)) continue;
      const Pulse& pulse = pulses[(row.first_path + i) * copies + copy];
      const int from = max(start, (pulse.sample + 1 - pulse.reach) & -kLanes);
      const int to = min(end, pulse.sample + pulse.reach + 1);
      if (from >= to) continue;
      const auto add_to = [&](float* shape) {
        pulse.add(filters, from, to, shape);
        for (int n = from; n < min(to, 2); ++n) shape[n - from] += precursor(pulse, n);
      };
      float* const samples = row.samples + std::int64_t{copy} * row.length;
      // The first channel has no gain, and takes the pulse at once if whole packs fit.
      const bool fits = to + kLanes <= row.length;
      if (fits) add_to(samples + from);
      if (fits && rows.channels == copies) continue;
      float shape[kTile];
      for (int n = from; n < to; n += kLanes) Lanes(0).store(shape + (n - from));
      add_to(shape);
      for (int channel = int{fits}; channel < rows.channels / copies; ++channel) {
        const float gain =
            harmonic(channel, pulse.direction.x, pulse.direction.y, pulse.direction.z);
        float* out = samples + std::int64_t{channel} * row.length;
        for (int n = from; n < to; n += kLanes) {
          store_some(fma(Lanes::load(shape + (n - from)), gain, load_some(out + n, end - n)),
                     out + n, end - n);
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

int EarlyRenderer::reach(const ArrayView& array) const {
  const double across = array.count > 0 ? kMaxArrayRadiusM * array.samples_per_m : 0;
  return static_cast<int>(across) + filters_.filter[0].reach + 3;
}

void EarlyRenderer::render(const RenderRows& rows, Paths paths, int end) {
  const int copies = copies_of(rows);
  const int tiles = divide_up(end, PulseAdder::kTile);
  if (paths == Paths::reflected) {
    pulses_.resize(rows.paths * copies);
    launch("sim::make_pulses", rows.paths * copies, PulseMaker{rows, pulses_.data(), filters_});
  }
  launch("sim::add_pulses", std::int64_t{rows.count} * copies * tiles,
         PulseAdder{rows, pulses_.data(), tiles, paths, filters_});
}

}  // namespace echofield::sim
