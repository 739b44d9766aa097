#include "io/dataset/shard.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/dataset/layout.hpp"
#include "sim/core/device.hpp"

namespace echofield::io {
namespace {

using hdf5::Type;

/// Less than this is cheap to cache, and the disk can write it while the work goes on.
constexpr std::int64_t kLeastDirectBytes = 16 << 20;

/// Where each row starts when they lie end to end, and then where the last one ends.
template <class Size>
std::vector<std::int64_t> offsets_of(std::span<const Row> rows, Size size) {
  std::vector<std::int64_t> offsets{0};
  for (const Row& row : rows) offsets.push_back(offsets.back() + std::invoke(size, row));
  return offsets;
}

std::vector<std::int64_t> sample_offsets(std::span<const Row> rows, int channels) {
  return offsets_of(rows, [&](const Row& row) { return row.length * channels; });
}

template <class T, class Item, class Get>
void write_column(hdf5::Group& group, const char* name, std::span<const Item> items, Get get) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(std::invoke(get, item));
  group.write(name, values);
}

/// `get` gives anything that has three numbers.
template <class Get>
void write_triples(hdf5::File& file, const char* name, std::span<const Row> rows, Get get) {
  std::vector<double> values;
  for (const Row& row : rows) {
    const auto [a, b, c] = std::invoke(get, row);
    values.insert(values.end(), {a, b, c});
  }
  file.write(name, values, {std::ssize(rows), 3});
}

void write_parameters(hdf5::File& file, std::span<const Row> rows) {
  for (const auto& [name, bands] : kParameterColumns) {
    std::vector<float> values;
    for (const Row& row : rows) {
      values.insert(values.end(), row.parameters.*bands, row.parameters.*bands + kReportedBands);
    }
    file.write(name, values, {std::ssize(rows), kReportedBands});
  }
}

void write_traces(hdf5::File& file, std::span<const Trace> traces) {
  hdf5::Group group = file.create_group("traces");
  write_column<std::int64_t>(group, "first_row", traces, &Trace::first_row);
  write_column<std::int64_t>(group, "rays", traces, [](auto& trace) { return trace.report.rays; });
  write_column<std::int64_t>(group, "leaked_rays", traces,
                             [](auto& trace) { return trace.report.leaked_rays; });
  write_column<double>(group, "leaked_energy_share", traces,
                       [](auto& trace) { return trace.report.leaked_energy_share; });
  write_column<std::uint8_t>(group, "converged", traces,
                             [](auto& trace) { return trace.report.converged; });
  write_column<std::uint8_t>(group, "decayed", traces,
                             [](auto& trace) { return trace.report.decayed; });
  TraceTotals totals;
  for (const Trace& trace : traces) totals.add(trace.report);
  write_totals(file, totals);
}

/// Shows the flat /samples as rows × channels × the longest row, padded with zeros.
void write_padded_view(hdf5::File& file, std::span<const Row> rows, int channels,
                       std::int64_t longest) {
  const std::vector<std::int64_t> offsets = sample_offsets(rows, channels);
  file.write("sample_offsets", offsets);
  std::vector<hdf5::Mapping> mappings;
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    if (rows[row].length == 0) continue;
    mappings.push_back({{row, 0, 0},
                        {1, channels, rows[row].length},
                        ".",
                        "/samples",
                        {offsets.back()},
                        {offsets[row]},
                        {offsets[row + 1] - offsets[row]}});
  }
  file.create_virtual("rir", Type::f32, {std::ssize(rows), channels, longest}, mappings, 0);
}

}  // namespace

PayloadWriter::PayloadWriter(const std::filesystem::path& path, const Provenance& provenance,
                             std::span<const Row> rows, std::optional<hdf5::Team> team)
    : file_(hdf5::File::create(path, team, kChecksumBlockBytes)), is_shared_(team.has_value()) {
  const sim::Response& response = provenance.settings.response;
  if (provenance.store == Store::parameters) return;
  const bool has_waveforms = provenance.store == Store::waveforms;
  hdf5::Shape shape{0};
  if (!has_waveforms) {
    starts_ = offsets_of(rows, &Row::echogram_bytes);
  } else if (response.seconds) {
    starts_ = offsets_of(rows, [](const Row&) { return 1; });
    shape = {0, response.channels(), rows.front().length};
  } else {
    starts_ = sample_offsets(rows, response.channels());
  }
  shape[0] = starts_.back();
  payload_ = file_.create_array(payload_arrays(provenance).values,
                                has_waveforms ? Type::f32 : Type::u8, shape);
  if (has_waveforms) step_bytes_ = payload_->row_size() * std::int64_t{sizeof(float)};
  checksums_.resize(rows.size());

  const std::int64_t bytes = shape[0] * step_bytes_;
  if (bytes > 0) extent_ = {payload_->file_offset(), bytes, true};
  // A GPU's shards are written by several threads, which HDF5 would make take turns.
  const bool on_cpu = device::kKind == device::Kind::cpu;
  if (!is_shared_ && (on_cpu ? has_waveforms && bytes >= kLeastDirectBytes : bytes > 0))
    direct_.emplace(path, extent_.offset, bytes);
}

PayloadWriter::~PayloadWriter() {
  if (!is_shared_) return;
  if (payload_) payload_->abandon();
  file_.abandon();
}

void PayloadWriter::sum_rows(std::int64_t first_row, std::span<const std::byte> bytes) {
  for (std::int64_t row = first_row; !bytes.empty(); ++row) {
    const std::int64_t size = (starts_.at(row + 1) - starts_[row]) * step_bytes_;
    if (size > std::ssize(bytes)) throw std::logic_error("rows must be written whole");
    checksums_[row] = row_checksum(bytes.first(size));
    bytes = bytes.subspan(size);
  }
}

template <class T>
void PayloadWriter::write(std::int64_t first_row, std::span<const T> values) {
  sum_rows(first_row, std::as_bytes(values));
  if (!direct_) {
    const auto lock = hdf5::lock();
    return payload_.value().write(starts_.at(first_row), values);
  }
  if (starts_.at(first_row) * step_bytes_ != bytes_appended_)
    throw std::logic_error("a rank alone must write its rows in order");
  direct_->append(std::as_bytes(values));
  bytes_appended_ += static_cast<std::int64_t>(values.size_bytes());
}

void PayloadWriter::write_waveforms(std::int64_t first_row, std::span<const float> samples) {
  write(first_row, samples);
}

void PayloadWriter::write_echograms(std::int64_t first_row, const sim::Echograms& echograms) {
  write<std::uint8_t>(first_row, echograms.bytes);
}

Payload PayloadWriter::close() {
  if (direct_) direct_->close();
  const auto lock = hdf5::lock();
  payload_.reset();
  file_.close();
  return extent_;
}

void write_shard_tables(const std::filesystem::path& path, const Provenance& provenance,
                        const ShardTables& tables) {
  const std::span<const Row> rows = tables.rows;
  const sim::Response& response = provenance.settings.response;
  const std::int64_t longest = std::ranges::max(rows, {}, &Row::length).length;

  const auto lock = hdf5::lock();
  hdf5::File file = hdf5::File::extend(path);
  // A job that lists its points can run to megabytes.
  Provenance stored = provenance;
  if (tables.first_row != 0) stored.job.clear();
  // They may name files by where these lie, which must not change a shard's bytes.
  stored.warnings.clear();
  write_provenance(file, stored);
  file.set_attribute("first_row", tables.first_row);
  file.set_attribute("rows", std::ssize(rows));
  file.set_attribute("longest", longest);
  file.set_attribute("shards", tables.shards);

  write_column<std::int64_t>(file, "scene", rows, &Row::scene);
  write_column<std::int64_t>(file, "length", rows, &Row::length);
  write_triples(file, "source", rows, &Row::source);
  write_triples(file, "receiver", rows, &Row::receiver);
  write_triples(file, "orientation", rows, &Row::orientation);
  write_triples(file, "direction", rows, [](const Row& row) {
    return sim::bearing_of(row.source, row.receiver, row.orientation);
  });
  write_parameters(file, rows);
  write_traces(file, tables.traces);
  if (!tables.scenes.empty()) write_scenes(file, tables.scenes);

  if (!tables.checksums.empty()) file.write(kRowChecksums, tables.checksums);
  if (provenance.store == Store::echograms) {
    file.write("echograms/offsets", offsets_of(rows, &Row::echogram_bytes));
  } else if (provenance.store == Store::waveforms && !response.seconds) {
    write_padded_view(file, rows, response.channels(), longest);
  }
  file.close();
  write_checksums(path, tables.payload);
}

}  // namespace echofield::io
