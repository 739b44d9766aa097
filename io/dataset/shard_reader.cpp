#include "io/dataset/shard_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/text/faults.hpp"

namespace echofield::io {

void fail_damaged_shard(const std::filesystem::path& path, const std::string& part) {
  fail(path, fmt::format("this shard is damaged{}; {}", part, kRemedy));
}

ShardReader::ShardReader(const std::filesystem::path& path, const Provenance& provenance)
    : file_(hdf5::File::open(path)),
      store_(provenance.store),
      payload_(payload_arrays(provenance)) {}

const hdf5::Array& ShardReader::array(const std::string& name) {
  const auto found = arrays_.find(name);
  return (found != arrays_.end() ? found : arrays_.emplace(name, file_.array(name)).first)->second;
}

template <class T>
StoredRows<T> ShardReader::read_rows(RowRange rows) {
  const hdf5::Array& values = array(payload_.values);
  std::vector<std::int64_t> offsets(rows.count + 1);
  if (payload_.offsets == nullptr) {
    std::iota(offsets.begin(), offsets.end(), rows.first);
  } else {
    array(payload_.offsets).read_into<std::int64_t>(rows.first, offsets);
    if (!is_offsets(offsets, rows.count)) fail_damaged_shard(file_.place().file);
  }
  const std::int64_t start = offsets.front();
  StoredRows<T> found{values.read<T>(start, offsets.back() - start), std::move(offsets)};
  for (std::int64_t& offset : found.offsets) offset = (offset - start) * values.row_size();
  if (!has_row_checksums()) return found;

  const auto sums = array(kRowChecksums).read<std::uint64_t>(rows.first, rows.count);
  for (std::int64_t row = 0; row < rows.count; ++row) {
    if (row_checksum(std::as_bytes(found[row])) == sums[row]) continue;
    const std::int64_t number = file_.attribute<std::int64_t>("first_row") + rows.first + row;
    fail_damaged_shard(file_.place().file, fmt::format(" in row {}", number));
  }
  return found;
}

template StoredRows<float> ShardReader::read_rows(RowRange);
template StoredRows<std::uint8_t> ShardReader::read_rows(RowRange);

void ShardReader::check_rows() {
  constexpr std::int64_t kValuesAtOnce = 1 << 16;
  const hdf5::Array& values = array(payload_.values);
  const std::int64_t rows = array(kRowChecksums).rows();
  const std::int64_t step = 1 + kValuesAtOnce * rows / (1 + values.rows() * values.row_size());
  for (std::int64_t first = 0; first < rows; first += step) {
    const RowRange run{first, std::min(step, rows - first)};
    if (store_ == Store::waveforms) {
      read_rows<float>(run);
    } else {
      read_rows<std::uint8_t>(run);
    }
  }
}

}  // namespace echofield::io
