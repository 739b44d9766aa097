#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/bands.hpp"

namespace echofield::sim {

/// Sums of squared band signals over consecutive steps of time.
using BandEnergies = std::array<std::vector<double>, kReportedBands>;

/// Butterworth octave filters of eight poles, from fc / √2 to fc √2, all run at once.
class OctaveBank {
 public:
  /// After this the slowest filter has fallen by more than 70 dB.
  static constexpr double kRingS = 0.12;

  explicit OctaveBank(double sample_rate);

  static double bandwidth_hz(int band);
  /// Whether all of the band lies below the Nyquist frequency. Other bands stay silent.
  bool covers(int band) const;
  /// The group delay at the band's centre.
  static double delay_s(int band);

  /// Filters `samples` less `baseline`, with `lead` zeros before them and any number after, and
  /// sums the squares in `steps` steps of `step` samples.
  BandEnergies energies(std::span<const double> samples, double baseline, std::int64_t lead,
                        std::int64_t step, std::int64_t steps) const;

 private:
  static constexpr int kSections = 4;
  /// By band. Doubles, since the lowest band's poles lie within 0.001 of the unit circle at high
  /// rates.
  using Vector = double __attribute__((vector_size(8 * sizeof(double))));

  double sample_rate_;
  /// Each section is (1 - z^-2) / (1 + a1 z^-1 + a2 z^-2).
  Vector a1_[kSections]{}, a2_[kSections]{}, gain_{};
};

}  // namespace echofield::sim
