#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/dataset/version.hpp"
#include "io/job/job_file.hpp"
#include "sim/core/parameters.hpp"
#include "sim/core/warnings.hpp"
#include "sim/echogram/echograms.hpp"
#include "sim/scene/scene.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {
struct TraceReport;
}

namespace echofield::io {

/// Rows run over scenes, then sources, then receivers.
struct RowRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// What made a dataset.
struct Provenance {
  sim::Settings settings{};
  Store store = Store::waveforms;
  std::string job{};                     ///< every setting as used, as TOML
  std::string fingerprint{};             ///< of the job and its files
  std::string version{};                 ///< of the program
  std::string device{program_device()};  ///< each kind rounds in its own way
  std::string solver{program_solver()};  ///< empty in a file from version 0.1.0
  Warnings warnings{};                   ///< about the job and its files
};

/// Sums over traces. A trace is one source with up to 1024 of its receivers.
struct TraceTotals {
  std::int64_t traces = 0;
  std::int64_t rays = 0;
  std::int64_t leaked_rays = 0;
  double worst_leaked_energy_share = 0;
  std::int64_t unconverged = 0;  ///< traces that reached the ray limit before the noise target
  std::int64_t undecayed = 0;    ///< traces with sound left after sim::kMaxSeconds

  TraceTotals& operator+=(const TraceTotals& other);
  void add(const sim::TraceReport& report);
};

struct SceneEntry {
  std::int64_t first_row = 0;
  std::int64_t sources = 0;
  std::int64_t receivers = 0;
  std::int64_t geometry_id = 0;  ///< shared by scenes that differ only in their materials
};

struct Waveform {
  int channels = 0;
  std::int64_t length = 0;
  std::vector<float> samples;  ///< channels × length
};

/// Reads a dataset's folder. It holds nothing for each row, and a few shards open. Whatever is
/// missing, cut off or damaged is an InputError that names the file. Not for two threads at once.
class Dataset {
 public:
  /// Takes the folder, or its dataset.h5, and checks that every shard is there at its full size.
  explicit Dataset(const std::filesystem::path& path);
  Dataset(Dataset&&) noexcept;
  Dataset& operator=(Dataset&&) noexcept;
  ~Dataset();

  const std::filesystem::path& folder() const;
  const Provenance& provenance() const;
  const sim::Settings& settings() const { return provenance().settings; }
  Store store() const { return provenance().store; }
  const TraceTotals& totals() const;
  std::int64_t shard_count() const;
  std::int64_t bytes() const;
  /// Of the longest response, in samples.
  std::int64_t longest() const;

  /// Rows are checked as they are read. This checks every byte at once, unless that would take more
  /// than about a second, and returns whether it did.
  bool check_if_small() const;

  std::int64_t row_count() const;
  std::int64_t scene_count() const;
  const SceneEntry& entry(std::int64_t scene) const;
  std::int64_t scene_of(std::int64_t row) const;
  RowRange rows(std::int64_t scene) const;
  /// One row for each of the scene's receivers, in their order.
  RowRange rows(std::int64_t scene, std::int64_t source) const;

  /// Its mesh, materials, sources and receivers; the receivers' orientations are in the rows.
  sim::Scene scene(std::int64_t index) const;
  std::vector<std::string> source_names(std::int64_t scene) const;
  std::vector<std::string> receiver_names(std::int64_t scene) const;

  std::vector<sim::Parameters> parameters(RowRange range) const;
  std::vector<sim::Orientation> orientations(RowRange range) const;
  /// Each row's source and receiver.
  std::vector<std::pair<Vec3d, Vec3d>> ends(RowRange range) const;
  /// Where each row's source is for its receiver.
  std::vector<sim::Bearing> bearings(RowRange range) const;
  /// Only with Store::echograms.
  sim::Echograms echograms(RowRange range) const;
  /// Only with Store::waveforms.
  Waveform waveform(std::int64_t row) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace echofield::io
