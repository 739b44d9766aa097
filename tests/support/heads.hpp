#pragma once

/// A head whose every figure has a closed form: two points in free air, one of them louder towards
/// its own side.

#include <complex>
#include <memory>
#include <span>

#include "sim/head/hrtf.hpp"
#include "sim/scene/orientation.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::test {

/// Between the ears, for sound along their axis.
inline constexpr double kWidestDelayS = 0.0007;

/// Measured every `step_deg` from `lowest_deg` up to `highest_deg`. An ear's amplitude is 1 ±
/// `shadow` y. Its delay is in the samples' place, or else in Data.Delay's.
inline sim::MeasuredHrtf two_point_head(double shadow, int step_deg = 15, int lowest_deg = -90,
                                        int highest_deg = 90, bool delays_apart = true) {
  constexpr int kTaps = 96;
  sim::MeasuredHrtf head{48000, kTaps, {}, {}, {}};
  for (int elevation = lowest_deg; elevation <= highest_deg; elevation += step_deg) {
    for (int azimuth = 0; azimuth < 360; azimuth += step_deg) {
      const Vec3d from = head.sources.emplace_back(
          sim::Bearing{static_cast<double>(azimuth), static_cast<double>(elevation)}.offset());
      for (const double side : {from.y, -from.y}) {
        const double delay = -side * kWidestDelayS / 2 * head.sample_rate;
        head.delays.push_back(delays_apart ? static_cast<float>(delay) : 0);
        for (int tap = 0; tap < kTaps; ++tap) {
          const double x = kPi * (tap - kTaps / 2.0 - (delays_apart ? 0 : delay)) + 1e-9;
          const double window = std::abs(x) < 30 * kPi ? 0.5 + 0.5 * std::cos(x / 30) : 0;
          head.samples.push_back(
              static_cast<float>((1 + shadow * side) * window * std::sin(x) / x));
        }
      }
    }
  }
  return head;
}

inline sim::Response binaural_response(const sim::MeasuredHrtf& head, int sample_rate = 16000) {
  return {.sample_rate = sample_rate,
          .binaural = true,
          .hrtf = std::make_shared<const sim::Hrtf>(sim::prepare_hrtf(head, sample_rate))};
}

/// The Fourier transform at one frequency, in turns a sample.
inline std::complex<double> gain_at(std::span<const float> samples, double turns) {
  const auto step = std::polar(1.0, -2 * kPi * turns);
  std::complex<double> sum = 0;
  for (auto sample = samples.rbegin(); sample != samples.rend(); ++sample) {
    sum = sum * step + static_cast<double>(*sample);
  }
  return sum;
}

}  // namespace echofield::test
