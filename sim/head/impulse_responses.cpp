#include "sim/head/impulse_responses.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include "sim/signal/convolver.hpp"

namespace echofield::sim {
namespace {

/// A response dies away. If its last eighth is louder than the one before, that is its beginning.
void unwrap_responses(std::span<float> samples, int taps) {
  const int eighth = taps / 8;
  double last = 0, before = 0;
  for (float* end = samples.data() + taps; end <= samples.data() + samples.size(); end += taps) {
    last = std::inner_product(end - eighth, end, end - eighth, last);
    before = std::inner_product(end - 2 * eighth, end - eighth, end - 2 * eighth, before);
  }
  if (last <= 2 * before) return;
  for (float* end = samples.data() + taps; end <= samples.data() + samples.size(); end += taps)
    std::rotate(end - taps, end - 2 * eighth, end);
}

}  // namespace

std::optional<std::vector<float>> response_of_sections(std::span<const float> sections, int taps) {
  std::vector<double> signal(taps);
  signal[0] = 1;
  for (std::size_t first = 0; first < sections.size(); first += kSectionSize) {
    const auto at = [&](int i) { return double{sections[first + i]} / sections[first + 3]; };
    const double b0 = at(0), b1 = at(1), b2 = at(2), a1 = at(4), a2 = at(5);
    if (!(std::abs(a2) <= 1 && std::abs(a1) <= 1 + a2 + 1e-6)) return {};
    double near = 0, far = 0;  // the states of the transposed direct form II
    for (double& sample : signal) {
      const double in = sample;
      sample = b0 * in + near;
      near = b1 * in - a1 * sample + far;
      far = b2 * in - a2 * sample;
    }
  }
  if (!std::ranges::all_of(signal, [](double sample) { return std::abs(sample) < 1e30; }))
    return {};
  return std::vector<float>(signal.begin(), signal.end());
}

// Bluestein's algorithm, which suits any length: since 2kn = k² + n² - (n - k)², the transform is a
// convolution with a chirp.
std::vector<float> responses_of_spectra(std::span<const float> real,
                                        std::span<const float> imaginary, int top, bool has_zero) {
  const int taps = 2 * top, skipped = has_zero ? 0 : 1;
  std::vector<std::complex<float>> chirp;
  for (std::int64_t n = 0; n < taps; ++n)
    chirp.emplace_back(std::polar(1.0, kPi * static_cast<double>(n * n % (2 * taps)) / taps));
  std::vector<float> kernel_re, kernel_im;
  for (int n = -top; n < taps; ++n) {
    kernel_re.push_back(chirp[std::abs(n)].real());
    kernel_im.push_back(-chirp[std::abs(n)].imag());
  }

  Convolver convolve;
  std::vector<float> samples, re(top + 1), im(top + 1);
  for (std::size_t first = 0; first < real.size(); first += top + 1 - skipped) {
    for (int k = 0; k <= top; ++k) {
      const std::size_t index = first + max(k - skipped, 0);
      std::complex<float> bin(real[index], imaginary[index]);
      if (k < skipped) bin = std::abs(bin);
      bin *= chirp[k] * ((k == 0 || k == top ? 1.0F : 2.0F) / static_cast<float>(taps));
      re[k] = bin.real();
      im[k] = bin.imag();
    }
    const Convolver::Pair pairs[] = {
        {re, kernel_re}, {im, kernel_im}, {re, kernel_im}, {im, kernel_re}};
    const auto parts = convolve(pairs);
    for (int n = 0; n < taps; ++n) {
      samples.push_back((parts[0][n + top] - parts[1][n + top]) * chirp[n].real() -
                        (parts[2][n + top] + parts[3][n + top]) * chirp[n].imag());
    }
  }
  unwrap_responses(samples, taps);
  return samples;
}

}  // namespace echofield::sim
