#include "sim/render/pulse.hpp"

#include <vector>

namespace echofield::sim {
namespace {

/// Three cycles either side put the slope between the centres of the two bands.
constexpr double kCyclesOfReach = 3;
constexpr int kPhasesAtNyquist = 32;

PulseFilter append_filter(double cutoff, int reach, std::vector<float>& table) {
  const PulseFilter filter{static_cast<std::int32_t>(table.size()), 2 * (reach + kLanes), reach,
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

}  // namespace

PulseFilters tabulate_pulse_filters(int sample_rate, DeviceArray<float>& table) {
  std::vector<float> values;
  PulseFilters filters{};
  for (int band = 0; band + 1 < kBands; ++band) {
    const double cutoff = band_centre_hz(band) * std::sqrt(2.0) / sample_rate;
    if (cutoff >= 0.5) break;
    filters.filter[filters.count++] =
        append_filter(cutoff, static_cast<int>(std::ceil(kCyclesOfReach / cutoff)), values);
  }
  filters.filter[filters.count++] = append_filter(0.5, kImpulseReach, values);
  filters.table = table.to_device(values);
  return filters;
}

}  // namespace echofield::sim
