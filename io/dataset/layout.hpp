#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "io/dataset/dataset.hpp"
#include "io/hdf5/hdf5.hpp"

/// Names and attributes that a dataset's writers and readers share. docs/formats.md describes them.
namespace echofield::io {

inline constexpr int kDatasetFormatVersion = 2;
inline constexpr const char* kIndexName = "dataset.h5";
inline constexpr const char* kShardFolder = "shards";
inline constexpr const char* kRowChecksums = "checksums";
/// Ends a message about a file that is missing or damaged.
inline constexpr const char* kRemedy =
    "run the same `echofield simulate` or `import` again, with the build that made it, to finish "
    "the dataset";

/// The arrays of a shard that hold its waveforms or echograms.
struct PayloadArrays {
  const char* values;
  const char* offsets;  ///< null if all rows have one length
};
PayloadArrays payload_arrays(const Provenance& provenance);
/// It is 0 for an empty row.
std::uint64_t row_checksum(std::span<const std::byte> bytes);

/// Whether these can be where `items` items start, and then where the last ends.
bool is_offsets(const std::vector<std::int64_t>& values, std::size_t items);

/// Relative to the dataset's folder. The job is in the name because HDF5 also looks for a virtual
/// array's files in the working directory, where it must not find another dataset's.
std::string shard_name(const std::string& fingerprint, std::int64_t shard);

/// A file in the shards' folder that is named like a shard, or like one that is being written.
struct ShardFile {
  std::filesystem::path path;
  std::string job;  ///< the start of its fingerprint
  std::int64_t number = 0;
  bool is_finished = false;
};
/// In the order of their names; none if there is no such folder.
std::vector<ShardFile> list_shard_files(const std::filesystem::path& folder);

/// A name to write under until the file is whole. No other process picks the same.
std::filesystem::path unfinished_path(const std::filesystem::path& finished);
/// Whether `file_name` came from `unfinished_path`, for an index or a shard.
bool is_unfinished_file(const std::string& file_name);

/// Whether the file says that it is a dataset's index or shard, of any version.
bool is_dataset_file(const hdf5::File& file);
void write_provenance(hdf5::File& file, const Provenance& provenance);
/// It reads only what HDF5 guards with checksums of its own, so the file may be damaged.
void refuse_later_format(const hdf5::File& file);
/// Refuses files of other kinds, and of later formats.
Provenance read_provenance(const hdf5::File& file);

/// Why nothing that `own` makes may be added to what `found` has made; nothing if it may.
std::optional<std::string> other_maker(const Provenance& found, const Provenance& own);

void write_totals(hdf5::File& file, const TraceTotals& totals);
TraceTotals read_totals(const hdf5::File& file);

struct ParameterColumn {
  const char* name;
  float (sim::Parameters::*bands)[kReportedBands];
};
inline constexpr std::array<ParameterColumn, 4> kParameterColumns{{
    {"parameters/t30", &sim::Parameters::t30_s},
    {"parameters/edt", &sim::Parameters::edt_s},
    {"parameters/c50", &sim::Parameters::c50_db},
    {"parameters/drr", &sim::Parameters::drr_db},
}};

/// Where each item starts when they lie end to end, and then where the last one ends.
template <class Item, class Size>
std::vector<std::int64_t> offsets_of(std::span<const Item> items, Size size) {
  std::vector<std::int64_t> offsets{0};
  for (const Item& item : items) offsets.push_back(offsets.back() + std::invoke(size, item));
  return offsets;
}

}  // namespace echofield::io
