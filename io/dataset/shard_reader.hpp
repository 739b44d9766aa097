#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "io/dataset/layout.hpp"
#include "io/hdf5/hdf5.hpp"

namespace echofield::io {

/// Throws the InputError of a shard that fails a checksum. `part` may say where.
[[noreturn]] void fail_damaged_shard(const std::filesystem::path& path,
                                     const std::string& part = "");

/// Rows of waveforms or echograms, end to end.
template <class T>
struct StoredRows {
  std::vector<T> values;
  std::vector<std::int64_t> offsets;  ///< where each row starts in `values`, and then the end

  std::span<const T> operator[](std::int64_t row) const {
    return std::span(values).subspan(offsets[row], offsets[row + 1] - offsets[row]);
  }
};

/// An open shard, whose checksums the caller has verified. Rows count from the shard's first.
class ShardReader {
 public:
  ShardReader(const std::filesystem::path& path, const Provenance& provenance);

  const hdf5::File& file() const { return file_; }
  bool has(const std::string& name) const { return arrays_.contains(name) || file_.has(name); }
  /// It stays open.
  const hdf5::Array& array(const std::string& name);

  /// Format 1 has none.
  bool has_row_checksums() const { return has(kRowChecksums); }
  /// T is float for waveforms, and std::uint8_t for echograms. Throws InputError if a row fails
  /// its checksum.
  template <class T>
  StoredRows<T> read_rows(RowRange rows);
  /// Reads every row in that way, a few at a time.
  void check_rows();

 private:
  hdf5::File file_;
  Store store_;
  PayloadArrays payload_;
  std::map<std::string, hdf5::Array> arrays_;
};

}  // namespace echofield::io
