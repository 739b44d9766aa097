#pragma once

#include <cstdio>
#include <filesystem>

#include "workflows/library/rooms/mixer.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

struct CorpusWritten {
  std::int64_t made = 0;  ///< mixtures that were not there yet
  Warnings warnings;      ///< of rank 0's first room that had any
};

/// Writes the job's `scene.count` mixtures as WAV files, and goes on from where a run stopped. All
/// ranks call it. Throws InputError if the folder holds anything else, and Interrupted.
CorpusWritten write_corpus(const Mixer& mixer, const std::filesystem::path& folder,
                           const Ranks& ranks, std::FILE* progress);

}  // namespace echofield::workflows
