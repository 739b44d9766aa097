#pragma once

#include <cstdint>
#include <filesystem>

#include "io/dataset/dataset.hpp"

namespace echofield::io {

/// Writes dataset.h5 over a folder's finished shards, and renames it into place. It holds one
/// shard's offsets at a time.
void write_index(const std::filesystem::path& folder, const Provenance& provenance,
                 std::int64_t shard_count);

}  // namespace echofield::io
