#include "sim/signal/coherence.hpp"

#include <array>
#include <numbers>

namespace echofield::sim {
namespace {

/// The cross power and the two powers of one lane's pair of signals, summed up to each bin.
std::vector<std::array<double, 3>> summed_powers(const Fourier& fourier, int lane) {
  std::vector<std::array<double, 3>> sums(fourier.size() / 2 + 1);
  for (int k = 0; k < fourier.size() / 2; ++k) {
    const Fourier::Pair bin = fourier.pair(k);
    const double a_re = bin.first_re[lane], a_im = bin.first_im[lane];
    const double b_re = bin.second_re[lane], b_im = bin.second_im[lane];
    sums[k + 1] = {sums[k][0] + a_re * b_re + a_im * b_im, sums[k][1] + a_re * a_re + a_im * a_im,
                   sums[k][2] + b_re * b_re + b_im * b_im};
  }
  return sums;
}

}  // namespace

std::vector<float> octave_coherence(std::span<const float> a, std::span<const float> b,
                                    int channels, std::size_t first, int steps, Fourier& fourier) {
  const std::size_t length = a.size() / channels;
  const int bins = fourier.size() / 2;
  std::vector<float> coherence;
  for (int group = 0; group < channels; group += Fourier::kTogether) {
    const int lanes = min(channels - group, Fourier::kTogether);
    fourier.clear();
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::size_t n = first; n < min(length, first + fourier.size()); ++n) {
        fourier.real[n - first].set(lane, a[(group + lane) * length + n]);
        fourier.imaginary[n - first].set(lane, b[(group + lane) * length + n]);
      }
    }
    fourier.forward();
    for (int lane = 0; lane < lanes; ++lane) {
      const auto sums = summed_powers(fourier, lane);
      for (int step = 0; step <= steps; ++step) {
        const double centre = static_cast<double>(max(step, 1)) * bins / steps;
        const auto& low = sums[static_cast<int>(centre / std::numbers::sqrt2)];
        const auto& high = sums[min(static_cast<int>(centre * std::numbers::sqrt2) + 1, bins)];
        const double powers = (high[1] - low[1]) * (high[2] - low[2]);
        coherence.push_back(powers > 0 ? static_cast<float>((high[0] - low[0]) / std::sqrt(powers))
                                       : 1);
      }
    }
  }
  return coherence;
}

}  // namespace echofield::sim
