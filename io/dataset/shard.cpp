#include "io/dataset/shard.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "io/dataset/layout.hpp"
#include "sim/core/device.hpp"

namespace echofield::io {
namespace {

using hdf5::Type;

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
    : file_(hdf5::File::create(path, team, kChecksumBlockBytes)), has_team_(team.has_value()) {
  if (provenance.store == Store::parameters) return;
  const hdf5::Shape shape = measure(provenance, rows);
  hdf5::Array array =
      file_->create_array(payload_arrays(provenance).values,
                          provenance.store == Store::waveforms ? Type::f32 : Type::u8, shape);
  if (shape[0] > 0)
    payload_ = {array.file_offset(), shape[0] * step_bytes_, Payload::Summed::by_rows};
  if (team) {
    team_array_ = std::move(array);
  } else if (payload_.bytes > 0) {
    open_range(path, provenance);
    range_.value().reserve(payload_.offset, payload_.bytes);
  }
}

PayloadWriter::PayloadWriter(const std::filesystem::path& path, const Provenance& provenance,
                             std::span<const Row> rows, const Payload& payload)
    : payload_(payload) {
  if (provenance.store == Store::parameters) return;
  measure(provenance, rows);
  open_range(path, provenance);
}

hdf5::Shape PayloadWriter::measure(const Provenance& provenance, std::span<const Row> rows) {
  const sim::Response& response = provenance.settings.response;
  checksums_.resize(rows.size());
  if (provenance.store == Store::echograms) {
    starts_ = offsets_of(rows, &Row::echogram_bytes);
    return {starts_.back()};
  }
  step_bytes_ = sizeof(float);
  if (!response.seconds) {
    starts_ = sample_offsets(rows, response.channels());
    return {starts_.back()};
  }
  starts_ = offsets_of(rows, [](const Row&) { return 1; });
  step_bytes_ *= response.channels() * rows.front().length;
  return {starts_.back(), response.channels(), rows.front().length};
}

void PayloadWriter::open_range(const std::filesystem::path& path, const Provenance& provenance) {
  // A CPU makes echograms slowly enough for the cache, and the disk writes them meanwhile.
  const bool is_slow = device::kKind == device::Kind::cpu && provenance.store == Store::echograms;
  range_.emplace(path,
                 is_slow ? RangeWriter::Amount::little : RangeWriter::amount_of(payload_.bytes));
}

PayloadWriter::~PayloadWriter() {
  if (team_array_) team_array_->abandon();
  if (has_team_ && file_) file_->abandon();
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
  if (range_)
    range_->write(payload_.offset + starts_.at(first_row) * step_bytes_, std::as_bytes(values));
  if (team_array_) team_array_->write(starts_.at(first_row), values);
}

void PayloadWriter::write_waveforms(std::int64_t first_row, std::span<const float> samples) {
  write(first_row, samples);
}

void PayloadWriter::write_echograms(std::int64_t first_row, const sim::Echograms& echograms) {
  write<std::uint8_t>(first_row, echograms.bytes);
}

void PayloadWriter::close() {
  if (range_) range_->close();
  const auto lock = hdf5::lock();
  team_array_.reset();
  if (file_) file_->close();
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
