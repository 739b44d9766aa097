#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "io/dataset/range_writer.hpp"
#include "io/dataset/scenes.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/staging/checksums.hpp"
#include "sim/trace/tracer.hpp"

/// A shard is written in two steps: its payload by a team of ranks, then its tables by one of them.
namespace echofield::io {

/// All that a shard says of one response, beside its waveform or echogram.
struct Row {
  std::int64_t scene = 0;
  Vec3d source;
  Vec3d receiver;
  std::int64_t length = 0;  ///< samples in each channel
  std::int64_t echogram_bytes = 0;
  sim::Parameters parameters{};
  sim::Orientation orientation{};
};

struct Trace {
  std::int64_t first_row = 0;  ///< in the dataset
  sim::TraceReport report;
};

/// The waveforms or echograms of a new shard. Rows count from the shard's first.
class PayloadWriter {
 public:
  /// Every rank of the team constructs and closes it with the same arguments.
  PayloadWriter(const std::filesystem::path& path, const Provenance& provenance,
                std::span<const Row> rows, std::optional<hdf5::Team> team);
  /// Joins the writer that made the file, which has no team, and gives this `payload`.
  PayloadWriter(const std::filesystem::path& path, const Provenance& provenance,
                std::span<const Row> rows, const Payload& payload);
  PayloadWriter(const PayloadWriter&) = delete;
  PayloadWriter& operator=(const PayloadWriter&) = delete;
  ~PayloadWriter();

  const Payload& payload() const { return payload_; }
  /// Whole rows, end to end. Each rank writes its own, independently.
  void write_waveforms(std::int64_t first_row, std::span<const float> samples);
  void write_echograms(std::int64_t first_row, const sim::Echograms& echograms);
  void close();
  /// One for each row. Those that this rank has not written are 0, so a team adds its up.
  const std::vector<std::uint64_t>& checksums() const { return checksums_; }

 private:
  /// Sets where the rows start, and returns the shape of the payload's array.
  hdf5::Shape measure(const Provenance& provenance, std::span<const Row> rows);
  void open_range(const std::filesystem::path& path, const Provenance& provenance);
  template <class T>
  void write(std::int64_t first_row, std::span<const T> values);
  void sum_rows(std::int64_t first_row, std::span<const std::byte> bytes);

  std::optional<hdf5::File> file_;
  std::optional<hdf5::Array> team_array_;
  std::optional<RangeWriter> range_;  ///< without a team
  Payload payload_;
  bool has_team_ = false;
  std::int64_t step_bytes_ = 1;  ///< of one index of the payload's first axis
  std::vector<std::uint64_t> checksums_;
  std::vector<std::int64_t> starts_;  ///< of each row, along the payload's first axis
};

struct ShardTables {
  std::int64_t first_row = 0;
  std::span<const Row> rows;
  std::span<const Trace> traces;
  std::span<const StoredScene> scenes;  ///< those whose first row is here
  std::int64_t shards = 0;              ///< in the whole dataset
  Payload payload{};
  std::span<const std::uint64_t> checksums{};  ///< of the rows' payloads
};

/// Completes the file that a PayloadWriter has closed, and writes its checksums.
void write_shard_tables(const std::filesystem::path& path, const Provenance& provenance,
                        const ShardTables& tables);

}  // namespace echofield::io
