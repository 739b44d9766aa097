#pragma once

#include <span>
#include <vector>

#include "sim/signal/fourier.hpp"

namespace echofield::sim {

/// The real part of the coherence of two signals, for each of their channels: 1 where they are
/// alike, and 0 where they are unrelated. It is found over an octave round each of `steps` + 1
/// frequencies from 0 to half the sample rate, from the samples that fill `fourier` from `first`
/// on. The signals are channels × samples, and the result is channels × frequencies.
std::vector<float> octave_coherence(std::span<const float> a, std::span<const float> b,
                                    int channels, std::size_t first, int steps, Fourier& fourier);

}  // namespace echofield::sim
