#include "workflows/datasets/shard_file.hpp"

#include <algorithm>

#include "io/dataset/layout.hpp"
#include "io/dataset/version.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {

sim::Directions directions_for(const Job& job) {
  const bool needed =
      job.store() == Store::echograms ||
      (job.store() == Store::waveforms && job.settings().response.hears_directions());
  return needed ? sim::Directions::kept : sim::Directions::left_out;
}

io::Provenance provenance_of(const Job& job) {
  return {.settings = job.settings(),
          .store = job.store(),
          .job = job.text(),
          .fingerprint = job.fingerprint(),
          .version = std::string(io::program_version()),
          .warnings = job.warnings()};
}

std::vector<sim::Unit> UnitSource::units(std::int64_t first, std::int64_t count) {
  std::vector<sim::Unit> units;
  for (std::int64_t index = first; index < first + count; ++index) {
    const PlannedUnit unit = target_.plan.unit(index);
    const bool same = last_.scene && last_.scene_index == unit.scene;
    last_ = units.emplace_back(unit.in(same ? last_.scene : target_.job.scene(unit.scene)));
  }
  return units;
}

void ShardShare::add(const ShardTarget& target, const PlannedShard& shard, std::int64_t first_unit,
                     std::span<const sim::Unit> units, sim::Traced traced) {
  const std::int64_t first_row = target.plan.unit(first_unit).rows.first - shard.rows.first;
  std::int64_t at = 0;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const sim::Unit& unit = units[index];
    scenes.emplace(unit.scene_index, unit.scene);
    traces.push_back({shard.rows.first + first_row + at, traced.reports[index]});
    for (std::int64_t row = 0; row < unit.rows(); ++row, ++at) {
      const std::int64_t receiver = unit.first_receiver + row % unit.receiver_count;
      const auto echogram = traced.echograms[at];
      rows.push_back(
          {first_row + at,
           {unit.scene_index, unit.scene->sources[unit.source + row / unit.receiver_count],
            unit.scene->receivers[receiver],
            sim::response_length(echogram, target.job.settings().response), std::ssize(echogram),
            traced.parameters[at], unit.scene->orientation(receiver)}});
    }
  }
  if (target.job.store() != Store::parameters)
    batches.push_back({first_row, std::move(traced.echograms)});
}

ShardFile::ShardFile(const ShardTarget& target, std::int64_t number, ShardShare mine, Ranks group)
    : target_(target),
      shard_(target.plan.shards()[number]),
      group_(std::move(group)),
      batches_(std::move(mine.batches)),
      made_scenes_(std::move(mine.scenes)),
      rows_(shard_.rows.count),
      traces_(group_.allgather(mine.traces)),
      finished_(target.folder / io::shard_name(target.provenance.fingerprint, number)),
      unfinished_(io::unfinished_path(finished_).string()) {
  for (const auto& [at, row] : group_.allgather(mine.rows)) rows_[at] = row;
  std::ranges::sort(traces_, {}, &io::Trace::first_row);
  group_.broadcast(unfinished_);
  if (group_.is_root()) temporary_.emplace(unfinished_);
  const auto lock = io::hdf5::lock();
  if (const auto handle = group_.mpi_handle()) {
    group_.in_step(
        [&] { writer_.emplace(unfinished_, target.provenance, rows_, io::hdf5::Team{*handle}); });
    return;
  }
  group_.on_root([&] { writer_.emplace(unfinished_, target.provenance, rows_, std::nullopt); });
  const io::Payload payload = group_.broadcast_value(writer_ ? writer_->payload() : io::Payload{});
  group_.together([&] {
    if (!writer_) writer_.emplace(unfinished_, target.provenance, rows_, payload);
  });
}

ShardFile::~ShardFile() {
  const auto lock = io::hdf5::lock();
  writer_.reset();
}

void ShardFile::write_echograms() {
  for (const ShardShare::Batch& batch : batches_)
    writer_.value().write_echograms(batch.first_row, batch.echograms);
}

void ShardFile::render(sim::Renderer& renderer, const std::function<void(Piece)>& take) const {
  const int channels = target_.job.settings().response.channels();
  for (const auto& [first_row, echograms] : batches_) {
    const auto rows = std::span(rows_).subspan(first_row, echograms.size());
    std::vector<sim::Orientation> orientations;
    for (const io::Row& row : rows) orientations.push_back(row.orientation);
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
      std::size_t floats = rows[end++].length * channels;
      while (end < rows.size() &&
             floats + rows[end].length * channels <= sim::Renderer::preferred_floats())
        floats += rows[end++].length * channels;
      std::optional<Timed> timed(Activity::compute);
      auto samples =
          renderer.start(echograms, first, end - first, std::span(orientations).subspan(first));
      timed.reset();
      take({first_row + static_cast<std::int64_t>(first), std::move(samples)});
    }
  }
}

void ShardFile::write(const Piece& piece) {
  writer_.value().write_waveforms(piece.first_row, piece.samples->wait());
}

void ShardFile::close() {
  group_.in_step([&] { writer_.value().close(); });
  std::vector<std::uint64_t> checksums = writer_.value().checksums();
  // Each has one term that is not 0, so signed sums cannot overflow.
  group_.allreduce(std::span(reinterpret_cast<std::int64_t*>(checksums.data()), checksums.size()));
  group_.on_root([&] {
    const std::vector<io::StoredScene> scenes = scenes_starting_here();
    io::write_shard_tables(
        unfinished_, target_.provenance,
        {shard_.rows.first, rows_, traces_, scenes, std::ssize(target_.plan.shards()),
         writer_.value().payload(), checksums});
    std::filesystem::rename(unfinished_, finished_);
  });
}

std::vector<io::StoredScene> ShardFile::scenes_starting_here() const {
  const Job& job = target_.job;
  std::vector<io::StoredScene> scenes;
  for (std::int64_t index = shard_.first_unit; index < shard_.first_unit + shard_.units; ++index) {
    const PlannedUnit unit = target_.plan.unit(index);
    if (unit.source != 0 || unit.first_receiver != 0) continue;
    const auto made = made_scenes_.find(unit.scene);
    scenes.push_back({made != made_scenes_.end() ? made->second : job.scene(unit.scene),
                      unit.rows.first, job.geometry_id(unit.scene), job.source_names(unit.scene),
                      job.receiver_names(unit.scene)});
  }
  return scenes;
}

}  // namespace echofield::workflows
