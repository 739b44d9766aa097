#include "learn/localizer/binaural.hpp"

#include <algorithm>
#include <cmath>

namespace echofield::learn {
namespace {

double energy_in(const Binaural& sound, std::ptrdiff_t first, std::ptrdiff_t count) {
  double sum = 0;
  for (std::ptrdiff_t n = first; n < std::min(first + count, sound.size()); ++n)
    sum += sound.energy_at(n);
  return sum;
}

}  // namespace

Binaural Binaural::part(std::ptrdiff_t first, std::ptrdiff_t count) const {
  Binaural cut{std::vector<float>(count), std::vector<float>(count)};
  for (std::ptrdiff_t n = 0; n < count; ++n) {
    cut.left[n] = left_at(first + n);
    cut.right[n] = right_at(first + n);
  }
  return cut;
}

double Binaural::mean_energy() const {
  return energy_in(*this, 0, size()) / static_cast<double>(std::max<std::ptrdiff_t>(size(), 1));
}

void Binaural::normalise() {
  float peak = 0;
  for (std::ptrdiff_t n = 0; n < size(); ++n)
    peak = std::max(peak, std::max(std::abs(left[n]), std::abs(right[n])));
  for (std::ptrdiff_t n = 0; n < size() && peak > 0; ++n) {
    left[n] /= peak;
    right[n] /= peak;
  }
}

double Binaural::onset() const {
  float peak = 0;
  for (std::ptrdiff_t n = 0; n < size(); ++n) peak = std::max(peak, energy_at(n));
  const float threshold = 0.04F * peak;
  for (std::ptrdiff_t n = 0; n < size() && peak > 0; ++n) {
    if (energy_at(n) < threshold) continue;
    const float before = n > 0 ? std::sqrt(energy_at(n - 1)) : 0;
    return static_cast<double>(n - 1) +
           (std::sqrt(threshold) - before) / std::max(std::sqrt(energy_at(n)) - before, 1e-30F);
  }
  return 0;
}

bool Binaural::is_impulse_response() const {
  constexpr int kEarly = 40 * kSamplesPerMs, kBlock = 50 * kSamplesPerMs;
  const auto first = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(onset()), 0);
  double early_peak = 0, late_peak = 0;
  for (std::ptrdiff_t n = first; n < size(); n += kSamplesPerMs) {
    double& peak = n < first + kEarly ? early_peak : late_peak;
    peak = std::max(peak, energy_in(*this, n, kSamplesPerMs));
  }
  if (late_peak > early_peak / 2) return false;

  // Speech that starts with its loudest moment still swells again.
  const double start = energy_in(*this, first, kBlock);
  double quietest = start;
  for (std::ptrdiff_t n = first + kBlock; n < size(); n += kBlock) {
    const double energy = energy_in(*this, n, kBlock);
    if (energy > 4 * quietest && energy > 0.01 * start) return false;
    quietest = std::min(quietest, energy);
  }
  return quietest < 0.5 * start || size() < first + 4 * std::ptrdiff_t{kBlock};
}

}  // namespace echofield::learn
