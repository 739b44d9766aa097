#pragma once

#include <span>

#include "io/scaling/scaling.hpp"
#include "workflows/datasets/estimate.hpp"

namespace echofield::workflows {

/// What a simulation costs, in seconds. A unit's cost for each row is log-normal.
struct CostModel {
  double row_s = 0;      ///< the mean
  double deviation = 0;  ///< of its logarithm
  double shard_s = 0;    ///< to write and sync a shard, for which its whole group waits
  double serial_s = 0;   ///< for each shard, on rank 0 alone

  /// Takes `row_s` and `deviation` from a sample.
  void fit(std::span<const UnitCost> costs);
};

/// Plays through how `simulate` would share out this plan, with units whose costs are drawn from
/// the model. It knows nothing of networks, of a shared file system, or of cores that slow each
/// other.
io::ScalingRow project(const WorkPlan& plan, int ranks, const CostModel& model);

}  // namespace echofield::workflows
