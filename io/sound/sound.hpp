#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace echofield::io {

/// Over all channels: 1 GB in memory.
inline constexpr std::int64_t kMaxSoundSamples = 250'000'000;

struct Sound {
  int sample_rate = 0;
  std::vector<std::vector<float>> channels;  ///< of one length, not empty; every sample is finite
};

/// Reads any format that libsndfile knows, from a file or a pipe. Refuses one that is cut off.
/// Throws InputError.
Sound read_sound(const std::filesystem::path& path);

struct Excerpt {
  Sound sound;
  double start_s;
};
/// At most `seconds` of a file, from the share `place` of the way to the last start that gives all.
Excerpt read_excerpt(const std::filesystem::path& path, double seconds, double place);

/// The .wav, .flac and .ogg files in a folder and those within it, in order; or `path` itself if it
/// is no folder. Throws InputError if there are none.
std::vector<std::filesystem::path> sound_files(const std::filesystem::path& path);

/// As 32-bit floats, from channels × length.
void write_wav(const std::filesystem::path& path, std::span<const float> samples, int channels,
               int sample_rate);

}  // namespace echofield::io
