#include "sim/signal/convolver.hpp"

#include <algorithm>
#include <bit>

namespace echofield::sim {
namespace {

float norm_of(std::span<const float> values) {
  double sum = 1e-60;
  for (const float value : values) sum += double{value} * value;
  return static_cast<float>(std::sqrt(sum));
}

}  // namespace

Convolver::Convolver(std::size_t longest)
    : fourier_(static_cast<int>(std::bit_ceil(max<std::size_t>(longest, 16)))) {}

std::vector<float> Convolver::operator()(std::span<const float> signal,
                                         std::span<const float> response, int channels) {
  const std::size_t taps = response.size() / channels, length = signal.size() + taps - 1;
  const int size = fourier_.size();
  // The two share one transform, so neither may drown the other in rounding.
  const float signal_norm = norm_of(signal), response_norm = norm_of(response);
  const float scale = signal_norm * response_norm / static_cast<float>(size);
  std::vector<float> result(channels * length);
  for (int first = 0; first < channels; first += Fourier::kTogether) {
    const int lanes = min(channels - first, Fourier::kTogether);
    fourier_.clear();
    for (std::size_t n = 0; n < signal.size(); ++n) fourier_.imaginary[n] = signal[n] / signal_norm;
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::size_t n = 0; n < taps; ++n)
        fourier_.real[n].set(lane, response[(first + lane) * taps + n] / response_norm);
    }
    fourier_.forward();
    for (int k = 0; k <= size / 2; ++k) {
      const auto [a_re, a_im, b_re, b_im] = fourier_.pair(k);
      const int mirror = (size - k) & (size - 1);
      fourier_.real[k] = fourier_.real[mirror] = a_re * b_re - a_im * b_im;
      fourier_.imaginary[k] = a_re * b_im + a_im * b_re;
      fourier_.imaginary[mirror] = -fourier_.imaginary[k];
    }
    fourier_.backward();
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::size_t n = 0; n < length; ++n)
        result[(first + lane) * length + n] = fourier_.real[n][lane] * scale;
    }
  }
  return result;
}

}  // namespace echofield::sim
