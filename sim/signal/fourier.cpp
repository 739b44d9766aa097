#include "sim/signal/fourier.hpp"

#include <algorithm>
#include <cmath>

namespace echofield::sim {

Fourier::Fourier(int size)
    : real(size), imaginary(size), reversed_(size), cosine_(size), sine_(size) {
  for (int i = 1; i < size; ++i) reversed_[i] = reversed_[i / 2] / 2 + i % 2 * size / 2;
  for (int half = 1; half < size; half *= 2) {
    for (int k = 0; k < half; ++k) {
      cosine_[half + k] = static_cast<float>(std::cos(kPi * k / half));
      sine_[half + k] = static_cast<float>(std::sin(kPi * k / half));
    }
  }
}

void Fourier::clear() {
  std::ranges::fill(real, Values(0.0F));
  std::ranges::fill(imaginary, Values(0.0F));
}

/// Cooley and Tukey's radix 2.
void Fourier::transform(std::span<Values> re, std::span<Values> im) const {
  const int count = size();
  for (int i = 0; i < count; ++i) {
    if (i >= reversed_[i]) continue;
    std::swap(re[i], re[reversed_[i]]);
    std::swap(im[i], im[reversed_[i]]);
  }
  for (int half = 1; half < count; half *= 2) {
    for (int start = 0; start < count; start += 2 * half) {
      for (int k = 0; k < half; ++k) {
        const int a = start + k, b = a + half;
        const float cosine = cosine_[half + k], sine = sine_[half + k];
        const Values x = re[b] * cosine + im[b] * sine, y = im[b] * cosine - re[b] * sine;
        const Values p = re[a], q = im[a];
        re[a] = p + x;
        im[a] = q + y;
        re[b] = p - x;
        im[b] = q - y;
      }
    }
  }
}

}  // namespace echofield::sim
