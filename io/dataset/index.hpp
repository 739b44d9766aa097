#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "io/dataset/layout.hpp"
#include "io/dataset/scenes.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/staging/checksums.hpp"

/// dataset.h5 is written in three steps, of which ranks share the first and the last: each shard is
/// summarised, one rank lays the file out, and the shards' tables are copied into it.
namespace echofield::io {

/// The arrays of a shard that the index holds one after another.
inline constexpr std::size_t kIndexTables =
    13 + std::size(kParameterColumns) + std::size(kSceneParts);

struct ShardSummary {
  struct Table {
    std::int64_t offset = 0;  ///< in the file
    int axes = 0;             ///< 0 if the shard lacks it
    std::array<std::int64_t, 3> shape{};
  };
  RowRange rows{};
  std::int64_t longest = 0, file_bytes = 0, scenes = 0, echogram_bytes = 0;
  TraceTotals totals{};
  std::array<Table, kIndexTables> tables{};
};

struct SceneSummary {
  std::int64_t first_row = 0, geometry = 0;
  std::array<std::int64_t, std::size(kSceneParts)> sizes{};
};

/// Adds those of the scenes that start in it to `scenes`. Throws InputError if another build made
/// it.
ShardSummary summarise_shard(const std::filesystem::path& folder, const Provenance& provenance,
                             std::int64_t number, std::vector<SceneSummary>& scenes);

struct IndexLayout {
  Payload payload{};
  std::array<std::int64_t, kIndexTables> offsets{};  ///< of the tables in the file
};

/// An index in the making, at `path`. Its arguments must outlive it.
struct IndexWriter {
  const std::filesystem::path& folder;
  const std::filesystem::path& path;
  const Provenance& provenance;
  std::span<const ShardSummary> shards;

  /// Writes all but the tables' values. With the handle of a communicator of this rank alone, it
  /// asks MPI-IO to stripe a large file.
  IndexLayout lay_out(std::span<const SceneSummary> scenes, std::optional<int> self) const;
  /// Fills some blocks of the payload, syncs them, and returns their checksums.
  std::vector<std::uint64_t> fill(const IndexLayout& layout, std::int64_t first_block,
                                  std::int64_t end_block) const;
};

}  // namespace echofield::io
