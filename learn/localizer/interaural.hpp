#pragma once

#include <complex>
#include <vector>

#include "learn/localizer/binaural.hpp"
#include "sim/core/portable.hpp"

/// The features of the VAST paper.
namespace echofield::learn {

inline constexpr int kInterauralFrame = 1024;
inline constexpr int kInterauralFeatures = 3 * (kInterauralFrame / 2) + 1;

struct MeanPowers {
  double left = 0, right = 0;
  std::complex<double> cross;  ///< the left times the conjugate of the right
};

/// From 0 Hz to Nyquist, summed over Hann frames a quarter of their length apart. Of an impulse
/// response, these are what white noise through it would give on average.
std::vector<MeanPowers> mean_powers(const Binaural& sound);

/// The level difference in dB at each frequency, and above 0 Hz the cosine and sine of the phase
/// difference.
std::vector<float> interaural_features(const Binaural& sound);

}  // namespace echofield::learn
