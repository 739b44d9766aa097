#include "learn/localizer/tdoa.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include "learn/localizer/interaural.hpp"

namespace echofield::learn {
namespace {

constexpr int kLongestLag = 15;

/// The step in -`most` .. `most` with the highest score; of equals, the nearest to 0.
template <class Score>
int best_step(int most, const Score& score) {
  int best = 0;
  double highest = score(0);
  for (int size = 1; size <= most; ++size) {
    for (const int step : {size, -size}) {
      const double value = score(step);
      if (value <= highest) continue;
      highest = value;
      best = step;
    }
  }
  return best;
}

}  // namespace

int tdoa_lag(const Binaural& sound, bool is_impulse_response) {
  constexpr std::ptrdiff_t kSamples = 500, kLongestFlight = 140;
  Binaural start;
  if (is_impulse_response) {
    const auto onset = static_cast<std::ptrdiff_t>(sound.onset());
    start = sound.part(std::max<std::ptrdiff_t>(onset - kLongestFlight, 0), kSamples);
  }
  const Binaural& heard = is_impulse_response ? start : sound;
  return best_step(kLongestLag, [&](int lag) {
    double sum = 0;
    for (std::ptrdiff_t n = 0; n < heard.size(); ++n)
      sum += heard.left[n] * heard.right_at(n + lag);
    return sum;
  });
}

double gcc_phat_lag(const Binaural& sound) {
  constexpr int kStepsPerSample = 8;
  std::vector<std::complex<double>> phases;
  for (const MeanPowers& bin : mean_powers(sound)) {
    phases.push_back(bin.cross / (std::abs(bin.cross) + 1e-300));
  }
  return best_step(kLongestLag * kStepsPerSample,
                   [&](int step) {
                     const auto turn =
                         std::polar(1.0, -2 * kPi * step / (kStepsPerSample * kInterauralFrame));
                     std::complex<double> sum = 0;
                     for (auto phase = phases.rbegin(); phase != phases.rend(); ++phase)
                       sum = sum * turn + *phase;
                     return sum.real();
                   }) /
         double{kStepsPerSample};
}

LagLine LagLine::fit(std::span<const double> lags, std::span<const double> azimuths_deg) {
  const auto mean = [](std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  const double mean_lag = mean(lags), mean_deg = mean(azimuths_deg);
  double spread = 0, covariance = 0;
  for (std::size_t i = 0; i < lags.size(); ++i) {
    spread += (lags[i] - mean_lag) * (lags[i] - mean_lag);
    covariance += (lags[i] - mean_lag) * (azimuths_deg[i] - mean_deg);
  }
  const double slope = spread > 0 ? covariance / spread : 0;
  return {slope, mean_deg - slope * mean_lag};
}

double LagLine::azimuth_deg(double lag) const { return degrees_per_sample * lag + offset_deg; }

}  // namespace echofield::learn
