#pragma once

#include <optional>
#include <span>

namespace echofield::sim {

/// The two moments from which a response's parameters count, in samples from its first.
struct Landmarks {
  double onset = 0;   ///< where it first comes within 20 dB of its peak (ISO 3382-1)
  double direct = 0;  ///< the peak of the direct sound: see `kLeastShareOfFirst`
  /// A sound that was passed over, and is so near that it might be direct sound after all.
  std::optional<double> stray{};
};

/// They are found between the samples too, and below 7 kHz alone, so that the sample rate
/// does not move them. Stray sounds before the response, such as a click or the harmonics of a
/// sweep, are passed over. `samples` has some sound, with a peak of about 1.
Landmarks find_landmarks(std::span<const float> samples, double sample_rate);

/// By the samples as they are, and so by the strongest of them: see `Definitions::solver_3`.
Landmarks find_sampled_landmarks(std::span<const float> samples, double sample_rate);

}  // namespace echofield::sim
