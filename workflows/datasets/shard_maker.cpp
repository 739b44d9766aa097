#include "workflows/datasets/shard_maker.hpp"

#include <algorithm>

#include "io/dataset/layout.hpp"
#include "io/dataset/version.hpp"
#include "io/staging/temporary.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// A shard's results, which start at the given unit and row of `traced`.
sim::Traced part_of(const sim::Traced& traced, std::int64_t unit, std::int64_t row,
                    const PlannedShard& shard) {
  const auto parameters = traced.parameters.begin() + row;
  const auto reports = traced.reports.begin() + unit;
  sim::Traced part{
      {}, {parameters, parameters + shard.rows.count}, {reports, reports + shard.units}};
  for (std::int64_t i = 0; i < shard.rows.count; ++i)
    part.echograms.push_back(traced.echograms[row + i]);
  return part;
}

}  // namespace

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

ShardMaker::ShardMaker(const Job& job, const WorkPlan& plan, fs::path folder, Ranks group,
                       Tick tick)
    : job_(job),
      plan_(plan),
      provenance_(provenance_of(job)),
      folder_(std::move(folder)),
      group_(std::move(group)),
      tick_(std::move(tick)),
      next_unit_(group_) {}

const std::shared_ptr<const sim::Scene>& ShardMaker::scene(std::int64_t index) {
  if (index != scene_index_) scene_ = job_.scene(index);
  scene_index_ = index;
  return scene_;
}

void ShardMaker::make(std::int64_t number) {
  const PlannedShard& shard = plan_.shards()[number];
  const Share mine = group_.together([&] { return trace_share(shard); });
  if (group_.is_root()) next_unit_.set(0);
  write(number, mine);
}

void ShardMaker::make_together(std::span<const std::int64_t> numbers) {
  std::vector<sim::Unit> all;
  for (const std::int64_t number : numbers) {
    const PlannedShard& shard = plan_.shards()[number];
    std::ranges::move(units(shard.first_unit, shard.units), std::back_inserter(all));
  }
  std::future<sim::Traced> arriving = tracer().start(all);
  auto write_all = [this, numbers = std::vector(numbers.begin(), numbers.end()),
                    all = std::move(all), arriving = std::move(arriving)]() mutable {
    const sim::Traced traced = arriving.get();
    std::int64_t unit = 0, row = 0;
    for (const std::int64_t number : numbers) {
      const PlannedShard& shard = plan_.shards()[number];
      Share share;
      add_batch(shard, shard.first_unit, std::span(all).subspan(unit, shard.units),
                part_of(traced, unit, row, shard), share);
      write(number, share);
      unit += shard.units;
      row += shard.rows.count;
    }
  };
  finish();
  // One thread drives the GPU. Waveforms need it while they are written, and overlap there instead.
  if (job_.store() == Store::waveforms) return write_all();
  writing_ = std::async(std::launch::async, std::move(write_all));
}

void ShardMaker::finish() {
  if (writing_.valid()) writing_.get();
}

void ShardMaker::write(std::int64_t number, const Share& mine) {
  const Timed timed(Activity::io);
  const PlannedShard& shard = plan_.shards()[number];
  std::vector<io::Row> rows(shard.rows.count);
  for (const auto& [at, row] : group_.allgather(mine.rows)) rows[at] = row;
  std::vector<io::Trace> traces = group_.allgather(mine.traces);
  std::ranges::sort(traces, {}, &io::Trace::first_row);

  const fs::path finished = folder_ / io::shard_name(provenance_.fingerprint, number);
  std::string unfinished = io::unfinished_path(finished).string();
  group_.broadcast(unfinished);
  std::optional<io::Temporary> temporary;
  if (group_.is_root()) temporary.emplace(unfinished);
  const auto payload = write_payload(unfinished, rows, mine.batches);
  group_.on_root([&] {
    const std::vector<io::StoredScene> scenes = scenes_starting_in(shard);
    io::write_shard_tables(unfinished, provenance_,
                           {shard.rows.first, rows, traces, scenes, std::ssize(plan_.shards()),
                            payload.first, payload.second});
    fs::rename(unfinished, finished);
  });
}

sim::Tracer& ShardMaker::tracer() {
  if (!tracer_) tracer_.emplace(job_.settings(), directions_for(job_));
  return *tracer_;
}

ShardMaker::Share ShardMaker::trace_share(const PlannedShard& shard) {
  const auto step = std::clamp<std::int64_t>(
      shard.units / group_.size(), 1, static_cast<std::int64_t>(sim::Tracer::preferred_units()));
  Share share;
  for (std::int64_t taken = 0; (taken = next_unit_.add(step)) < shard.units;) {
    const std::int64_t first_unit = shard.first_unit + taken;
    tick_(plan_.unit(first_unit).rows.first - shard.rows.first);
    const std::vector<sim::Unit> batch = units(first_unit, std::min(step, shard.units - taken));
    add_batch(shard, first_unit, batch, tracer().trace(batch), share);
  }
  return share;
}

std::vector<sim::Unit> ShardMaker::units(std::int64_t first, std::int64_t count) {
  std::vector<sim::Unit> units;
  for (std::int64_t index = first; index < first + count; ++index) {
    const PlannedUnit unit = plan_.unit(index);
    units.push_back(unit.in(scene(unit.scene)));
  }
  return units;
}

void ShardMaker::add_batch(const PlannedShard& shard, std::int64_t first_unit,
                           std::span<const sim::Unit> units, sim::Traced traced,
                           Share& share) const {
  const std::int64_t first_row = plan_.unit(first_unit).rows.first - shard.rows.first;
  std::int64_t at = 0;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const sim::Unit& unit = units[index];
    share.traces.push_back({shard.rows.first + first_row + at, traced.reports[index]});
    for (std::int64_t row = 0; row < unit.rows(); ++row, ++at) {
      const std::int64_t receiver = unit.first_receiver + row % unit.receiver_count;
      const auto echogram = traced.echograms[at];
      share.rows.push_back(
          {first_row + at,
           {unit.scene_index, unit.scene->sources[unit.source + row / unit.receiver_count],
            unit.scene->receivers[receiver],
            sim::response_length(echogram, job_.settings().response), std::ssize(echogram),
            traced.parameters[at], unit.scene->orientation(receiver)}});
    }
  }
  if (job_.store() != Store::parameters)
    share.batches.push_back({first_row, std::move(traced.echograms)});
}

std::pair<io::Payload, std::vector<std::uint64_t>> ShardMaker::write_payload(
    const fs::path& path, const std::vector<io::Row>& rows, const std::vector<Batch>& batches) {
  std::optional<io::hdf5::Team> team;
  if (const auto handle = group_.handle()) team = io::hdf5::Team{*handle};
  std::optional<io::PayloadWriter> writer;
  group_.in_step([&] { writer.emplace(path, provenance_, rows, team); });
  group_.together([&] {
    for (const Batch& batch : batches) {
      if (job_.store() == Store::echograms) {
        writer->write_echograms(batch.first_row, batch.echograms);
      } else {
        render(batch, rows, *writer);
      }
    }
  });
  io::Payload payload;
  group_.in_step([&] { payload = writer->close(); });
  std::vector<std::uint64_t> checksums = writer->checksums();
  // Each has one term that is not 0, so signed sums cannot overflow.
  group_.allreduce(std::span(reinterpret_cast<std::int64_t*>(checksums.data()), checksums.size()));
  return {payload, std::move(checksums)};
}

void ShardMaker::render(const Batch& batch, const std::vector<io::Row>& rows,
                        io::PayloadWriter& writer) {
  const sim::Response& response = job_.settings().response;
  if (!renderer_) renderer_.emplace(response);
  const auto floats_in = [&](std::size_t row) {
    return static_cast<std::size_t>(rows[batch.first_row + row].length * response.channels());
  };
  std::vector<sim::Orientation> orientations(batch.echograms.size());
  for (std::size_t row = 0; row < orientations.size(); ++row)
    orientations[row] = rows[batch.first_row + row].orientation;
  std::shared_ptr<Outgoing<float>> waiting;
  std::int64_t waiting_row = 0;
  const auto write_waiting = [&] {
    if (waiting) writer.write_waveforms(waiting_row, waiting->wait());
    waiting.reset();
    tick_(std::ssize(rows));
  };
  for (std::size_t first = 0, end = 0; first < batch.echograms.size(); first = end) {
    std::size_t floats = floats_in(end++);
    while (end < batch.echograms.size() &&
           floats + floats_in(end) <= sim::Renderer::preferred_floats()) {
      floats += floats_in(end++);
    }
    // A GPU renders and copies a piece while the last is written. A CPU writes each from its cache.
    if (device::kKind == device::Kind::cpu) write_waiting();
    std::optional<Timed> timed(Activity::compute);
    auto next = renderer_->start(batch.echograms, first, end - first,
                                 std::span(orientations).subspan(first));
    timed.reset();
    if (waiting) write_waiting();
    waiting = std::move(next);
    waiting_row = batch.first_row + static_cast<std::int64_t>(first);
  }
  write_waiting();
}

std::vector<io::StoredScene> ShardMaker::scenes_starting_in(const PlannedShard& shard) const {
  std::vector<io::StoredScene> scenes;
  for (std::int64_t index = shard.first_unit; index < shard.first_unit + shard.units; ++index) {
    const PlannedUnit unit = plan_.unit(index);
    if (unit.source != 0 || unit.first_receiver != 0) continue;
    scenes.push_back({job_.scene(unit.scene), unit.rows.first, job_.geometry_id(unit.scene),
                      job_.source_names(unit.scene), job_.receiver_names(unit.scene)});
  }
  return scenes;
}

}  // namespace echofield::workflows
