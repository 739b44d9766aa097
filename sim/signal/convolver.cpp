#include "sim/signal/convolver.hpp"

#include <algorithm>
#include <bit>

namespace echofield::sim {
namespace {

/// Puts the values into one lane with a norm of 1, and returns the norm that they had.
float load_normalized(std::span<const float> values, int lane, std::span<Fourier::Values> to) {
  double sum = 1e-60;
  for (const float value : values) sum += double{value} * value;
  const auto norm = static_cast<float>(std::sqrt(sum));
  const float scale = 1 / norm;
  for (std::size_t n = 0; n < values.size(); ++n) to[n].set(lane, values[n] * scale);
  return norm;
}

std::size_t result_size(const Convolver::Pair& pair) {
  return pair.signal.size() + pair.response.size() - 1;
}

void equalize(std::span<const Convolver::Pair> pairs, Fourier& fourier) {
  const int steps = static_cast<int>(pairs[0].gains.size()) - 1, size = fourier.size();
  std::vector<Fourier::Values> gains(steps + 2, 0);
  for (int lane = 0; lane < std::ssize(pairs); ++lane) {
    for (int step = 0; step <= steps; ++step) gains[step].set(lane, pairs[lane].gains[step]);
  }
  const double steps_per_bin = 2.0 * steps / size;
  for (int k = 0; k < size; ++k) {
    const double place = min(k, size - k) * steps_per_bin;
    const int step = static_cast<int>(place);
    const Fourier::Values gain =
        fma(gains[step + 1] - gains[step], static_cast<float>(place - step), gains[step]);
    fourier.real[k] *= gain;
    fourier.imaginary[k] *= gain;
  }
}

}  // namespace

std::vector<std::vector<float>> Convolver::operator()(std::span<const Pair> pairs) {
  std::vector<std::vector<float>> results;
  for (std::size_t first = 0; first < pairs.size(); first += Fourier::kTogether) {
    convolve_together(
        pairs.subspan(first, min<std::size_t>(pairs.size() - first, Fourier::kTogether)), results);
  }
  return results;
}

std::vector<std::vector<float>> Convolver::operator()(std::span<const float> signal,
                                                      std::span<const float> response, int channels,
                                                      std::span<const float> gains) {
  const std::size_t taps = response.size() / channels, steps = gains.size() / channels;
  std::vector<Pair> pairs(channels);
  for (int channel = 0; channel < channels; ++channel)
    pairs[channel] = {signal, response.subspan(channel * taps, taps),
                      gains.subspan(channel * steps, steps)};
  return (*this)(pairs);
}

void Convolver::add(std::span<const float> signal, std::span<const float> response, int channels,
                    std::span<float> result) {
  const std::size_t stride = response.size() / channels, length = result.size() / channels;
  const auto is_silent = [&](std::size_t tap) {
    for (int channel = 0; channel < channels; ++channel) {
      if (response[channel * stride + tap] != 0) return false;
    }
    return true;
  };
  std::size_t taps = stride;
  while (taps > 1 && is_silent(taps - 1)) --taps;
  const std::size_t block = std::bit_ceil(max<std::size_t>(taps + taps / 2, 2048)) - taps + 1;
  signal = signal.first(min(signal.size(), length));
  const std::size_t count = divide_up(signal.size(), block) * channels;
  for (std::size_t first = 0; first < count; first += Fourier::kTogether) {
    std::vector<Pair> pairs;
    for (std::size_t i = first; i < min(first + Fourier::kTogether, count); ++i) {
      const std::span rest = signal.subspan(i / channels * block);
      pairs.push_back(
          {rest.first(min(block, rest.size())), response.subspan(i % channels * stride, taps)});
    }
    std::size_t i = first;
    for (const std::vector<float>& heard : (*this)(pairs)) {
      const std::size_t start = i / channels * block;
      float* to = &result[i++ % channels * length + start];
      for (std::size_t n = 0; n < min(heard.size(), length - start); ++n) to[n] += heard[n];
    }
  }
}

void Convolver::convolve_together(std::span<const Pair> pairs,
                                  std::vector<std::vector<float>>& results) {
  const auto size = static_cast<int>(
      std::bit_ceil(max<std::size_t>(result_size(std::ranges::max(pairs, {}, result_size)), 16)));
  Fourier& fourier = by_size_.try_emplace(size, size).first->second;
  fourier.clear();
  // The two share one transform, so neither may drown the other in rounding.
  Fourier::Values scales = 0;
  for (int lane = 0; lane < std::ssize(pairs); ++lane) {
    scales.set(lane, load_normalized(pairs[lane].signal, lane, fourier.imaginary) *
                         load_normalized(pairs[lane].response, lane, fourier.real) /
                         static_cast<float>(size));
  }
  fourier.forward();
  for (int k = 0; k <= size / 2; ++k) {
    const auto [a_re, a_im, b_re, b_im] = fourier.pair(k);
    const int mirror = (size - k) & (size - 1);
    fourier.real[k] = fourier.real[mirror] = a_re * b_re - a_im * b_im;
    fourier.imaginary[k] = a_re * b_im + a_im * b_re;
    fourier.imaginary[mirror] = -fourier.imaginary[k];
  }
  if (!pairs[0].gains.empty()) equalize(pairs, fourier);
  fourier.backward();
  for (int lane = 0; lane < std::ssize(pairs); ++lane) {
    std::vector<float>& result = results.emplace_back(result_size(pairs[lane]));
    for (std::size_t n = 0; n < result.size(); ++n)
      result[n] = fourier.real[n][lane] * scales[lane];
  }
}

}  // namespace echofield::sim
