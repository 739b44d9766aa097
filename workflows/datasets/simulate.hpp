#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>

#include "workflows/datasets/folder.hpp"
#include "workflows/datasets/shard_file.hpp"
#include "workflows/library/job/job.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

struct Workload {
  std::int64_t shards = 0;
  std::int64_t units = 0;
  std::int64_t rows = 0;
};

/// As `Job::load`, on every rank, but only one of them runs the fit.
Job load_job(const std::string& path_or_recipe, std::span<const std::string> overrides,
             const Ranks& ranks);

/// The ranks share out the scenes.
WorkPlan plan_of(const Job& job, const Ranks& ranks = {});

/// What `simulate` would have to do, if the shards that are there are sound.
Workload work_left(const Job& job, const std::filesystem::path& folder, Part part = {});

struct SimulateOptions {
  /// Where rank 0 shows progress, if anywhere.
  std::FILE* progress = nullptr;
  Part part{};
  decltype(ShardTarget::stand_in) stand_in{};
};

struct Simulated {
  Workload made;
  bool is_whole = true;  ///< false while other parts are to come, or were not checked
  IndexTimes index{};
};

/// Makes what is missing of the job's dataset in `folder`. Every
/// rank calls it, and if it fails on one it throws on all, as it does Interrupted when it is asked
/// to stop. The bits do not depend on the ranks.
Simulated simulate(const Job& job, const std::filesystem::path& folder, const Ranks& ranks = {},
                   const SimulateOptions& options = {});

}  // namespace echofield::workflows
