#pragma once

#include "workflows/datasets/shard_file.hpp"
#include "workflows/runtime/counters.hpp"

namespace echofield::workflows {

/// Called between steps with how many of a shard's rows have been traced, roughly.
using Tick = std::function<void(std::int64_t rows)>;

/// Traces, renders and writes shards on a CPU, as one of a group of ranks on a node.
class ShardMaker {
 public:
  /// The whole group constructs it together. `target` must outlive it.
  ShardMaker(const ShardTarget& target, Ranks group, Tick tick);

  /// The whole group calls it, and if it fails on any rank it throws on all.
  void make(std::int64_t number);

 private:
  ShardShare trace_share(const PlannedShard& shard);

  const ShardTarget& target_;
  Ranks group_;
  Tick tick_;
  SharedCounter next_unit_;
  UnitSource source_;
  // Made at the first shard, so that a failure is one that the group agrees on.
  std::optional<sim::Tracer> tracer_;
  std::optional<sim::Renderer> renderer_;
};

}  // namespace echofield::workflows
