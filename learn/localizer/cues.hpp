#pragma once

#include <array>

#include "learn/localizer/binaural.hpp"
#include "sim/signal/fourier.hpp"

/// What the neural localizer sees. Stored models depend on every number behind these: a change
/// needs a new `kCueSet`, with this one kept beside it. No cue depends on the sound's level.
namespace echofield::learn {

inline constexpr int kCueSet = 1;
inline constexpr int kCues = 640;
using Cues = std::array<float, kCues>;

/// The powers of two ears, and the left times the conjugate of the right.
struct EarPowers {
  sim::Fourier::Values left, right, cross_re, cross_im;

  static EarPowers of(const sim::Fourier::Pair& ears) {
    const auto& [a, b, c, d] = ears;
    return {a * a + b * b, c * c + d * d, a * c + b * d, b * c - a * d};
  }
};

/// Of an impulse response, the cues take this many samples from kCueLead before the onset.
inline constexpr int kCueLead = 8;
inline constexpr int kCueSpan = 48 * kSamplesPerMs;

/// Interaural differences in four windows from the onset, the direct sound's spectrum, and how the
/// reflections' energy comes.
Cues response_cues(const Binaural& response);

struct RecordingCues {
  Cues cues;
  /// Whether the ears have more in common than two noises would by chance.
  bool is_coherent;
};

/// Interaural differences by frequency: over all the sound, and over its onsets, where the direct
/// sound is ahead of the room.
RecordingCues recording_cues(const Binaural& recording);
/// Turns a recording's cues into those with the ears swapped.
void mirror(Cues& recording);

}  // namespace echofield::learn
