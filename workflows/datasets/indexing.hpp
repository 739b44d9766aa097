#pragma once

#include <cstdint>
#include <filesystem>

#include "io/dataset/dataset.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

struct IndexTimes {
  double all_s = 0;
  double alone_s = 0;  ///< the part for which rank 0 worked and the others waited
};

/// The ranks write dataset.h5 over a folder's finished shards, and rename it into place.
IndexTimes write_index(const std::filesystem::path& folder, const io::Provenance& provenance,
                       std::int64_t shard_count, const Ranks& ranks);

}  // namespace echofield::workflows
