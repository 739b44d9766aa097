#pragma once

#include <filesystem>
#include <optional>

#include "io/dataset/dataset.hpp"

namespace echofield::io {

enum class Condition : std::uint8_t {
  whole,
  unchecked,  ///< it opens, but was written before files had checksums
  missing,
  damaged,
};

/// What reading all of a shard, or of an index, has shown.
struct Examined {
  Condition condition = Condition::missing;
  // These are known unless it is missing or damaged.
  Provenance provenance{};
  RowRange rows{};          ///< of a shard
  std::int64_t shards = 0;  ///< in the whole dataset; 0 if it does not say

  bool is_usable() const {
    return condition == Condition::whole || condition == Condition::unchecked;
  }
};

/// HDF5 never sees a file whose checksum fails. Throws InputError if the file is there but may not
/// be read, or is of a later format.
Examined examine(const std::filesystem::path& path);

/// Whether the first sound shard in a dataset's folder comes from `program_solver()`.
bool was_begun_by_this_solver(const std::filesystem::path& folder);

}  // namespace echofield::io
