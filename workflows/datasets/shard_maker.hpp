#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "io/dataset/shard.hpp"
#include "sim/render/renderer.hpp"
#include "sim/trace/tracer.hpp"
#include "workflows/library/job/job.hpp"
#include "workflows/library/simulate/work_plan.hpp"
#include "workflows/runtime/counters.hpp"

namespace echofield::workflows {

io::Provenance provenance_of(const Job& job);
sim::Directions directions_for(const Job& job);

/// Traces, renders and writes shards, as one of a group of ranks on a node.
class ShardMaker {
 public:
  /// Called between steps with how many of the shard's rows the group has traced, roughly.
  using Tick = std::function<void(std::int64_t rows)>;

  /// The whole group constructs it together. `job` and `plan` must outlive it.
  ShardMaker(const Job& job, const WorkPlan& plan, std::filesystem::path folder, Ranks group,
             Tick tick);

  /// The whole group calls it, and if it fails on any rank it throws on all. The shard gets its
  /// name only when it is whole.
  void make(std::int64_t number);

  /// For a GPU, which a shard is too small to fill, in a group of one: traces the shards together.
  /// Their files may still be being written when it returns, until the next call's trace is done.
  void make_together(std::span<const std::int64_t> numbers);
  /// Waits for those files.
  void finish();

 private:
  /// Consecutive units that this rank traced.
  struct Batch {
    std::int64_t first_row = 0;  ///< in the shard
    sim::Echograms echograms;
  };
  struct NumberedRow {
    std::int64_t number;
    io::Row row;
  };
  struct Share {
    std::vector<Batch> batches;
    std::vector<NumberedRow> rows;
    std::vector<io::Trace> traces;
  };

  const std::shared_ptr<const sim::Scene>& scene(std::int64_t index);
  Share trace_share(const PlannedShard& shard);
  sim::Tracer& tracer();
  std::vector<sim::Unit> units(std::int64_t first, std::int64_t count);
  void add_batch(const PlannedShard& shard, std::int64_t first_unit,
                 std::span<const sim::Unit> units, sim::Traced traced, Share& share) const;
  void write(std::int64_t number, const Share& mine);
  /// Returns where it lies, and the rows' checksums.
  std::pair<io::Payload, std::vector<std::uint64_t>> write_payload(
      const std::filesystem::path& path, const std::vector<io::Row>& rows,
      const std::vector<Batch>& batches);
  void render(const Batch& batch, const std::vector<io::Row>& rows, io::PayloadWriter& writer);
  std::vector<io::StoredScene> scenes_starting_in(const PlannedShard& shard) const;

  const Job& job_;
  const WorkPlan& plan_;
  io::Provenance provenance_;
  std::filesystem::path folder_;
  Ranks group_;
  Tick tick_;
  SharedCounter next_unit_;
  // Made at the first shard, so that a failure is one that the group agrees on.
  std::optional<sim::Tracer> tracer_;
  std::optional<sim::Renderer> renderer_;
  std::int64_t scene_index_ = -1;
  std::shared_ptr<const sim::Scene> scene_;
  std::future<void> writing_;  ///< last, so that it ends before what it uses
};

}  // namespace echofield::workflows
