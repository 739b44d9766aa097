#pragma once

#include <vector>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// The left one is first.
inline constexpr int kEars = 2;
inline constexpr int kMaxHrtfSources = 500'000;
/// A head with more than this many sources is thinned to fewer.
inline constexpr int kMaxHrtfDirections = 20'000;
/// Of each impulse response, this much is kept after its onset.
inline constexpr double kLongestHrirS = 0.02;

/// A head's impulse responses as they were measured. There is at least one, and it is not silent.
struct MeasuredHrtf {
  double sample_rate = 0;
  int taps = 0;
  std::vector<Vec3d> sources;  ///< in the head's own axes, and not at its centre
  std::vector<float> samples;  ///< sources × ears × taps
  std::vector<float> delays;   ///< sources × ears: samples that come before each response
  int ears = kEars;
  bool is_head = true;  ///< or another body with microphones, which need not be symmetric
};

inline constexpr int kSphereAngles = 368;

/// A head that is ready for rendering: at the response's sample rate, with directions all round,
/// and with each impulse response's delay kept apart, so that neighbours mix without comb filters.
struct Hrtf {
  int taps = 0;
  std::vector<Vec3f> directions{};
  std::vector<float> samples{};  ///< directions × ears × taps
  /// Directions × ears: samples from the sound's arrival at the centre of the head to the first
  /// tap.
  std::vector<float> delays{};
  int ears = kEars;  ///< or the microphones of another body
  /// Of a sphere, which has no `directions`: where each ear is. They share kSphereAngles responses,
  /// at even steps of the angle from that axis.
  std::vector<Vec3f> axes{};
};

/// Keeps the measured gain, and drops the delay that all responses share.
Hrtf prepare_hrtf(const MeasuredHrtf& measured, int sample_rate);

}  // namespace echofield::sim
