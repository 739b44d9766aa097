#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "io/sound/sound.hpp"
#include "learn/localizer/binaural.hpp"

/// Sound from files and datasets, at the localizers' sample rate.
namespace echofield::workflows {

inline constexpr int kLowestBinauralRate = 4000;
/// Of the dry sounds that are given, more is not read.
inline constexpr double kMostDrySeconds = 3600;

/// Throws InputError, which begins with `name`, unless it has two channels.
learn::Binaural binaural_of(const io::Sound& sound, const std::string& name);

/// Throws InputError unless it holds binaural waveforms, or echograms that render to them.
void require_binaural(const io::Dataset& dataset);
learn::Binaural binaural_of(const io::Dataset& dataset, std::int64_t row);
/// From the samples of one of its rows.
learn::Binaural binaural_of(const io::Dataset& dataset, std::span<const float> samples);

/// The first channels of sound files, and of the .wav, .flac and .ogg files in folders, end to end
/// and each at the same power. Throws InputError.
std::vector<float> read_dry_sounds(std::span<const std::string> paths);

}  // namespace echofield::workflows
