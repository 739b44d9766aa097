#pragma once

#include <span>
#include <vector>

#include "sim/core/pack.hpp"

namespace echofield::sim {

/// The discrete Fourier transform of several signals side by side, on the host.
class Fourier {
 public:
  static constexpr int kTogether = 8;
  using Values = Pack<float, kTogether>;

  /// `size` is a power of two.
  explicit Fourier(int size);

  int size() const { return static_cast<int>(real.size()); }
  void clear();
  /// X[k] = Σ x[n] exp(-2πi k n / size), in place.
  void forward() { transform(real, imaginary); }
  /// The same with the other sign, so that after `forward` it multiplies by `size`.
  void backward() { transform(imaginary, real); }

  /// Bin k of two real signals, one of which went in as the real part and one as the imaginary.
  struct Pair {
    Values first_re, first_im, second_re, second_im;
  };
  Pair pair(int k) const {
    const int mirror = (size() - k) & (size() - 1);
    return {(real[k] + real[mirror]) * 0.5F, (imaginary[k] - imaginary[mirror]) * 0.5F,
            (imaginary[k] + imaginary[mirror]) * 0.5F, (real[mirror] - real[k]) * 0.5F};
  }

  std::vector<Values> real, imaginary;

 private:
  void transform(std::span<Values> re, std::span<Values> im) const;

  std::vector<int> reversed_;
  std::vector<float> cosine_, sine_;  ///< for butterflies that span h, from index h on
};

}  // namespace echofield::sim
