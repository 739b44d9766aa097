#pragma once

#include <span>
#include <vector>

#include "io/scaling/scaling.hpp"
#include "workflows/datasets/estimate.hpp"

/// Projections know nothing of networks, of a shared file system, or of cores that slow each other.
namespace echofield::workflows {

/// What a simulation costs beside tracing, in seconds.
struct Overheads {
  double start_s = 0;        ///< of every rank, before it reads the job
  double size_s = 0;         ///< for each unit, to plan; ranks share it
  double write_s = 0;        ///< for each row; a shard's members share it
  double index_s = 0;        ///< for each row; ranks share it
  double index_alone_s = 0;  ///< for each shard, on rank 0
};

/// The seconds of each unit of a plan. A scene's units all cost as much for each row as one unit of
/// the sample did, and the mean is the sample's.
std::vector<double> draw_unit_seconds(const WorkPlan& plan, std::span<const UnitCost> sample);

/// Plays through how `simulate` shares out this plan among `ranks`, on nodes of 64.
io::ScalingRow project_simulation(const WorkPlan& plan, std::span<const double> unit_s, int ranks,
                                  const Overheads& overheads);

/// Weak scaling, from a measured run on one rank and one on several. Sums take as long as round a
/// ring, and each step waits for the slowest of ranks whose times are normally distributed.
io::ScalingRow project_training(const io::ScalingRow& alone, const io::ScalingRow& several,
                                int ranks);

}  // namespace echofield::workflows
