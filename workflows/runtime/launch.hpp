#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// As the whole command line, it only connects the ranks.
inline constexpr const char* kTrialWord = "--try-ranks";

/// How many copies of the program mpirun, srun or the like has started: 1 without a launcher.
int launched_tasks();
bool is_first_task();

/// The ranks that a launcher started and connected, or this one alone, without starting MPI.
Ranks join_ranks();
/// Throws InputError if the launcher's copies cannot reach each other, and would all do all the
/// work.
void require_connected(const Ranks& ranks);

/// Gives OpenMP this rank's share of the node's allowed cores, unless the user has set a number.
void share_cores(const Ranks& ranks);

/// One for each allowed core, or in the CUDA worker each GPU, up to `most_ranks`. Just 1 if a
/// launcher has chosen the ranks, or if the kernels fill the cores with threads.
int ranks_to_start(std::int64_t most_ranks);

/// Runs the command line under mpirun on this machine, passes signals on to it, and ends as it
/// does.
/// Returns, after a warning, only if mpirun cannot start ranks here.
void relaunch(std::span<const std::string> words, int ranks);

}  // namespace echofield::workflows
