#pragma once

#include <optional>
#include <span>
#include <string>

#include "workflows/runtime/ranks.hpp"

/// The ranks that the program starts for itself, on this machine and without MPI.
namespace echofield::workflows {

/// Forks, and returns in each of the `count` new processes. This one stays behind to pass signals
/// on to them, ends them all if one fails, and exits as they do. It must have no threads but
/// OpenMP's.
///
/// CUDA does not survive a fork, so the GPU's worker runs the command line `words` again instead.
Ranks start_own_ranks(int count, std::span<const std::string> words);

/// In a worker that was started in that way.
std::optional<Ranks> rejoin_own_ranks();

}  // namespace echofield::workflows
