#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>

#include "workflows/job/job.hpp"
#include "workflows/ranks/ranks.hpp"

namespace echofield::workflows {

struct Workload {
  std::int64_t shards = 0;
  std::int64_t units = 0;
  std::int64_t rows = 0;
};

/// What `simulate` would have to do. It refuses the same folders, and writes nothing.
Workload work_left(const Job& job, const std::filesystem::path& folder);

struct SimulateOptions {
  /// Where rank 0 shows progress, if anywhere.
  std::FILE* progress = nullptr;
  /// More than one forks a single rank into that many, which each make whole shards. See Forks.
  int processes = 1;
};

/// Makes what is missing of the job's dataset in `folder`, and returns how much that was. Every
/// rank calls it, and if it fails on one it throws on all. The bits do not depend on the ranks.
Workload simulate(const Job& job, const std::filesystem::path& folder, const Ranks& ranks = {},
                  const SimulateOptions& options = {});

}  // namespace echofield::workflows
