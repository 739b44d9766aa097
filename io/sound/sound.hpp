#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace echofield::io {

/// Over all channels: 1 GB in memory.
inline constexpr std::int64_t kMaxSoundSamples = 250'000'000;

struct Sound {
  int sample_rate = 0;
  std::vector<std::vector<float>> channels;  ///< of one length, not empty; every sample is finite
};

/// Reads any format that libsndfile knows. Throws InputError.
Sound read_sound(const std::filesystem::path& path);

}  // namespace echofield::io
