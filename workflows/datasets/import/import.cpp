#include "workflows/datasets/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/dataset/layout.hpp"
#include "io/dataset/shard.hpp"
#include "io/sound/sound.hpp"
#include "io/staging/temporary.hpp"
#include "io/text/faults.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/core/error.hpp"
#include "workflows/datasets/folder.hpp"
#include "workflows/runtime/progress.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// For each rank.
constexpr std::int64_t kMostWarnings = 20;

/// Channels end to end. Those of order n go from N3D to SN3D by 1 / √(2n + 1).
std::vector<float> samples_of(const io::Sound& sound, int channels) {
  std::vector<float> samples;
  samples.reserve(channels * sound.channels[0].size());
  for (int channel = 0; channel < channels; ++channel) {
    const auto gain = static_cast<float>(1 / std::sqrt(2 * std::floor(std::sqrt(channel)) + 1));
    for (const float sample : sound.channels[channel]) samples.push_back(gain * sample);
  }
  return samples;
}

/// Makes shards, with one response in memory at a time.
class ShardImporter {
 public:
  ShardImporter(const ImportPlan& job, const WorkPlan& plan, std::FILE* log,
                std::function<void(std::int64_t rows)> tick)
      : job_(job), plan_(plan), log_(log), tick_(std::move(tick)) {}

  const Imported& done() const { return done_; }

  void make(const PlannedShard& shard, const fs::path& finished) {
    std::vector<io::Row> rows;
    std::vector<fs::path> paths;
    std::vector<io::StoredScene> scenes;
    for (std::int64_t index = shard.first_unit; index < shard.first_unit + shard.units; ++index) {
      const PlannedUnit unit = plan_.unit(index);
      const SceneFiles& files = files_of(unit.scene);
      if (unit.source == 0 && unit.first_receiver == 0) scenes.push_back(stored_scene(unit));
      for (std::int64_t i = 0; i < unit.rows.count; ++i) {
        const std::int64_t receiver = unit.first_receiver + i;
        const std::string& name = files.files[unit.source * std::ssize(files.receivers) + receiver];
        rows.push_back({unit.scene, files.sources[unit.source], files.receivers[receiver]});
        paths.push_back(name.empty() ? "" : job_.scenes[unit.scene].responses / name);
        measure(paths.back(), rows.back());
        tick_(++done_.rows);
      }
    }

    const io::Temporary unfinished(io::unfinished_path(finished));
    io::PayloadWriter writer(unfinished.path(), job_.provenance, rows, std::nullopt);
    write_waveforms(writer, rows, paths);
    writer.close();
    io::write_shard_tables(unfinished.path(), job_.provenance,
                           {shard.rows.first,
                            rows,
                            {},
                            scenes,
                            std::ssize(plan_.shards()),
                            writer.payload(),
                            writer.checksums()});
    fs::rename(unfinished.path(), finished);
  }

 private:
  [[noreturn]] static void fail_changed(const fs::path& path) {
    io::fail(path, "it changed during the import");
  }

  const SceneFiles& files_of(std::int64_t scene) {
    if (scene == listed_scene_) return files_;
    files_ = list_files(job_.origin, job_.scenes[scene]);
    listed_scene_ = scene;
    if (std::ssize(files_.sources) != job_.sizes[scene].sources ||
        std::ssize(files_.receivers) != job_.sizes[scene].receivers) {
      fail_changed(job_.scenes[scene].responses);
    }
    return files_;
  }

  io::StoredScene stored_scene(const PlannedUnit& unit) {
    const SceneFiles& files = files_of(unit.scene);
    auto scene = std::make_shared<sim::Scene>();
    scene->mesh = read_foreign_mesh(job_.origin, job_.scenes[unit.scene]);
    for (const std::string& surface : scene->mesh.surfaces) {
      sim::Material& unknown = scene->materials.emplace_back();
      unknown.name = surface;
      std::ranges::fill(unknown.absorption, NAN);
      std::ranges::fill(unknown.scattering, NAN);
    }
    scene->sources = files.sources;
    scene->receivers = files.receivers;
    return {scene, unit.rows.first, job_.geometries[unit.scene], files.source_names,
            files.receiver_names};
  }

  std::optional<io::Sound> read(const fs::path& path) {
    if (path.empty()) {
      ++done_.missing;
      return {};
    }
    try {
      return io::read_sound(path);
    } catch (const InputError& error) {
      if (++done_.unreadable <= kMostWarnings && log_ != nullptr) {
        fmt::print(log_, "warning: {}\n", error.what());
      }
      return {};
    }
  }

  void measure(const fs::path& path, io::Row& row) {
    row.parameters = sim::Analysis().parameters();
    const std::optional<io::Sound> sound = read(path);
    if (!sound) return;
    check_format(job_, path.string(), sound->sample_rate, sound->channels.size());
    row.length = std::ssize(sound->channels[0]);
    if (static_cast<double>(row.length) > sim::kMaxSeconds * sound->sample_rate)
      io::fail(path, fmt::format("it is longer than {} s, the limit", sim::kMaxSeconds));
    row.parameters = sim::analyze(sound->channels[0], sound->sample_rate).parameters();
  }

  /// A shard is laid out from its rows' lengths, so each file is read a second time.
  void write_waveforms(io::PayloadWriter& writer, std::span<const io::Row> rows,
                       std::span<const fs::path> paths) const {
    const int channels = job_.provenance.settings.response.channels();
    for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
      if (rows[row].length == 0) continue;
      const io::Sound sound = io::read_sound(paths[row]);
      if (std::ssize(sound.channels) < channels ||
          std::ssize(sound.channels[0]) != rows[row].length) {
        fail_changed(paths[row]);
      }
      writer.write_waveforms(row, samples_of(sound, channels));
    }
  }

  const ImportPlan& job_;
  const WorkPlan& plan_;
  std::FILE* log_;
  std::function<void(std::int64_t)> tick_;
  std::int64_t listed_scene_ = -1;
  SceneFiles files_;
  Imported done_;
};

}  // namespace

Imported import_dataset(const ImportPlan& job, const fs::path& folder, const Ranks& ranks,
                        std::FILE* log) {
  const WorkPlan plan(job.sizes, WorkPlan::Reciprocity::never);
  ClaimedFolder claimed(folder, job.provenance, plan, ranks);
  const std::vector<std::int64_t>& shards = claimed.missing();
  std::int64_t rows = 0;
  for (const std::int64_t shard : shards) rows += plan.shards()[shard].rows.count;

  Progress progress("responses", rows, ranks.is_root() ? log : nullptr);
  const std::int64_t busy_ranks = std::min<std::int64_t>(ranks.size(), std::ssize(shards));
  ShardImporter importer(job, plan, log, [&](std::int64_t mine) {
    progress.update(std::min(rows, mine * busy_ranks));
  });
  // The ranks meet after each shard, so that a failure stops them all soon.
  for (std::size_t first = 0; first < shards.size(); first += ranks.size()) {
    ranks.together([&] {
      if (first + ranks.rank() >= shards.size()) return;
      const std::int64_t shard = shards[first + ranks.rank()];
      importer.make(plan.shards()[shard],
                    folder / io::shard_name(job.provenance.fingerprint, shard));
    });
  }
  claimed.finish();
  std::array counts{importer.done().missing, importer.done().unreadable};
  ranks.allreduce(std::span<std::int64_t>(counts));
  return {rows, counts[0], counts[1]};
}

}  // namespace echofield::workflows
