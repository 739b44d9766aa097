#pragma once

#include "learn/train/allreduce.hpp"
#include "workflows/runtime/ranks.hpp"

/// What training learns of the ranks. All of them make these calls together.
namespace echofield::workflows {

learn::Team team_of(const Ranks& ranks);

/// How many threads are to prepare this rank's batches: its share of the cores that a GPU leaves
/// idle, and none on a CPU.
int batch_helpers(const Ranks& ranks);

}  // namespace echofield::workflows
