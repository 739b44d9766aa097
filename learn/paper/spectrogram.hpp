#pragma once

#include <span>
#include <vector>

namespace echofield::learn::paper {

inline constexpr int kSampleRate = 24000;

/// The first second of a response at kSampleRate, padded with zeros.
std::vector<float> first_second(std::span<const float> pressure, int sample_rate);

/// Of that second: kSide mel bands (rows, from 0 Hz) × kSide frames. The largest magnitude gives 1,
/// and 80 dB less gives −1, as does silence.
std::vector<float> mel_spectrogram(std::span<const float> pressure, int sample_rate);

}  // namespace echofield::learn::paper
