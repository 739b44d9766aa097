#include "learn/heatmap/reference.hpp"

#include <algorithm>
#include <cmath>

namespace echofield::learn {
namespace {

using Bands = std::array<double, kReportedBands>;

Bands by_band(const sim::Analysis& analysis, sim::Figure sim::BandAnalysis::*figure) {
  Bands values;
  for (int band = 0; band < kReportedBands; ++band) {
    const double value = (analysis.bands[band].*figure).value;
    values[band] = std::isfinite(value) ? value : NAN;
  }
  return values;
}

Bands or_else(Bands values, const Bands& others) {
  for (int band = 0; band < kReportedBands; ++band) {
    if (std::isnan(values[band])) values[band] = others[band];
  }
  return values;
}

Bands or_nearest_band(const Bands& values) {
  Bands filled = values;
  for (int band = 0; band < kReportedBands; ++band) {
    for (int apart = 1; apart < kReportedBands && std::isnan(filled[band]); ++apart) {
      if (band + apart < kReportedBands) filled[band] = values[band + apart];
      if (band >= apart && std::isnan(filled[band])) filled[band] = values[band - apart];
    }
  }
  return filled;
}

float energy_of(float db) { return std::pow(10.0F, db / 10); }

/// What the gain does to the whole response's energy.
float total_gain(const Figures& figures, int band, float gain) {
  const float direct = energy_of(figures[map_channel(kDrr, band)]);
  return (1 + gain * direct) / (1 + direct);
}

}  // namespace

Figures with_direct_scaled(Figures figures, float gain) {
  for (int band = 0; band < kReportedBands; ++band) {
    float& c50_db = figures[map_channel(kC50, band)];
    const float early = energy_of(c50_db);
    c50_db = 10 * std::log10(max((1 + early) * total_gain(figures, band, gain) - 1,
                                 early * min(gain, 1.0F)));
    figures[map_channel(kDrr, band)] += 10 * std::log10(gain);
  }
  return figures;
}

ReferenceSound with_direct_scaled(ReferenceSound sound, float gain) {
  for (int band = 0; band < kReportedBands; ++band) {
    for (float& level_db : sound.decay_db[band])
      level_db = min(level_db - 10 * std::log10(total_gain(sound.figures, band, gain)), 0.0F);
    float& edt_s = sound.figures[map_channel(kEdt, band)];
    edt_s = std::lerp(sound.figures[map_channel(kT30, band)], edt_s, min(gain, 1.0F));
  }
  sound.figures = with_direct_scaled(sound.figures, gain);
  return sound;
}

std::optional<ReferenceSound> describe_reference(const sim::Analysis& analysis) {
  using Band = sim::BandAnalysis;
  const Bands t20 = by_band(analysis, &Band::t20_s);
  const Bands t30 = by_band(analysis, &Band::t30_s);
  const Bands edt = or_nearest_band(by_band(analysis, &Band::edt_s));
  const Bands late = or_else(or_nearest_band(or_else(t30, t20)), edt);

  std::array<Bands, kQuantities.size()> filled;
  filled[kT30] = late;
  filled[kEdt] = or_else(edt, late);
  filled[kC50] = or_nearest_band(by_band(analysis, &Band::c50_db));
  filled[kDrr] = or_nearest_band(by_band(analysis, &Band::drr_db));
  if (std::ranges::any_of(filled, [](const Bands& b) { return std::isnan(b[0]); })) return {};

  ReferenceSound sound;
  const Bands filled_t20 = or_else(t20, late);
  for (int band = 0; band < kReportedBands; ++band) {
    for (int quantity = 0; quantity < std::ssize(kQuantities); ++quantity) {
      sound.figures[map_channel(quantity, band)] = static_cast<float>(filled[quantity][band]);
    }
    sound.t20_s[band] = static_cast<float>(filled_t20[band]);
  }
  for (std::size_t time = 0; time < kDecayTimesS.size(); ++time) {
    constexpr double kFloorDb = -40;  // a recording's noise seldom lets a curve be known below it
    Bands levels_db;
    for (int band = 0; band < kReportedBands; ++band) {
      const bool silent = analysis.bands[band].decay.empty();
      levels_db[band] = silent ? NAN : analysis.decay_db(band, kDecayTimesS[time], kFloorDb);
    }
    levels_db = or_nearest_band(levels_db);
    if (std::isnan(levels_db[0])) return {};
    for (int band = 0; band < kReportedBands; ++band) {
      sound.decay_db[band][time] = static_cast<float>(levels_db[band]);
    }
  }
  sound.borrowed = static_cast<int>(std::ranges::count_if(
      figures_of(analysis.parameters()), [](float value) { return std::isnan(value); }));
  return sound;
}

}  // namespace echofield::learn
