#pragma once

#include <cstddef>
#include <vector>

namespace echofield::learn {

/// Every localizer works at this sample rate.
inline constexpr int kBinauralRate = 16000;
inline constexpr int kSamplesPerMs = kBinauralRate / 1000;
/// Of the strongest sample's energy, what marks the start of a sound: 14 dB less.
inline constexpr float kOnsetShare = 0.04F;

/// What two ears heard. They have one length, and read as silence outside it.
struct Binaural {
  std::vector<float> left, right;

  std::ptrdiff_t size() const { return std::ssize(left); }
  bool holds(std::ptrdiff_t n) const { return n >= 0 && n < size(); }
  float left_at(std::ptrdiff_t n) const { return holds(n) ? left[n] : 0; }
  float right_at(std::ptrdiff_t n) const { return holds(n) ? right[n] : 0; }
  float energy_at(std::ptrdiff_t n) const { return left[n] * left[n] + right[n] * right[n]; }

  Binaural part(std::ptrdiff_t first, std::ptrdiff_t count) const;
  /// Of the samples that it holds among these, from `first` >= 0 on.
  double energy_in(std::ptrdiff_t first, std::ptrdiff_t count) const;
  double mean_energy() const;
  /// Brings the largest sample to 1, unless all are 0, so that no square leaves a float's range.
  void normalise();
  /// Where sound first comes within 14 dB of its peak, to a fraction of a sample.
  double onset() const;
};

}  // namespace echofield::learn
