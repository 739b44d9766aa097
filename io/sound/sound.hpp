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

/// As 32-bit floats, from channels × length.
void write_wav(const std::filesystem::path& path, std::span<const float> samples, int channels,
               int sample_rate);

}  // namespace echofield::io
