#pragma once

#include <cmath>

#include "learn/localizer/binaural.hpp"
#include "sim/core/portable.hpp"

namespace echofield::learn {

/// A second-order filter with its state: the bilinear transform of an analogue one.
class Biquad {
 public:
  /// (high s² + band s + low) / (s² + damping s + 1), with s = 1 at `hz`.
  Biquad(double hz, double high, double band, double low, double damping) {
    const double t = std::tan(kPi * hz / kBinauralRate), scale = 1 / (1 + damping * t + t * t);
    b0_ = static_cast<float>((high + band * t + low * t * t) * scale);
    b1_ = static_cast<float>(2 * (low * t * t - high) * scale);
    b2_ = static_cast<float>((high - band * t + low * t * t) * scale);
    a1_ = static_cast<float>(2 * (t * t - 1) * scale);
    a2_ = static_cast<float>((1 - damping * t + t * t) * scale);
  }
  static Biquad peak(double hz, double q, double gain_db) {
    const double root = std::pow(10, gain_db / 40);
    return {hz, 1, root / q, 1, 1 / (root * q)};
  }
  static Biquad low_pass(double hz) { return {hz, 0, 0, 1, std::sqrt(2.0)}; }
  static Biquad high_pass(double hz) { return {hz, 1, 0, 0, std::sqrt(2.0)}; }

  float operator()(float x) {
    x += 1e-15F;  // keeps a decay out of the denormal numbers
    const float y = b0_ * x + s1_;
    s1_ = b1_ * x + s2_ - a1_ * y;
    s2_ = b2_ * x - a2_ * y;
    return y;
  }

 private:
  float b0_, b1_, b2_, a1_, a2_, s1_ = 0, s2_ = 0;
};

}  // namespace echofield::learn
