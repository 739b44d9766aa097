#include "learn/localizer/binaural.hpp"

#include <algorithm>
#include <cmath>

namespace echofield::learn {

double Binaural::energy_in(std::ptrdiff_t first, std::ptrdiff_t count) const {
  double sum = 0;
  for (std::ptrdiff_t n = first; n < std::min(first + count, size()); ++n) sum += energy_at(n);
  return sum;
}

Binaural Binaural::part(std::ptrdiff_t first, std::ptrdiff_t count) const {
  Binaural cut{std::vector<float>(count), std::vector<float>(count)};
  for (std::ptrdiff_t n = 0; n < count; ++n) {
    cut.left[n] = left_at(first + n);
    cut.right[n] = right_at(first + n);
  }
  return cut;
}

double Binaural::mean_energy() const {
  return energy_in(0, size()) / static_cast<double>(std::max<std::ptrdiff_t>(size(), 1));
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
  const float threshold = kOnsetShare * peak;
  for (std::ptrdiff_t n = 0; n < size() && peak > 0; ++n) {
    if (energy_at(n) < threshold) continue;
    const float before = n > 0 ? std::sqrt(energy_at(n - 1)) : 0;
    return static_cast<double>(n - 1) +
           (std::sqrt(threshold) - before) / std::max(std::sqrt(energy_at(n)) - before, 1e-30F);
  }
  return 0;
}

}  // namespace echofield::learn
