#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// How many copies of the program mpirun, srun or the like has started: 1 without a launcher.
int launched_tasks();
bool is_first_task();

/// The ranks of this run of the program.
struct World {
  Ranks ranks;
  /// The same ranks. One can fail while the others wait for it elsewhere, so the ending has a
  /// transport of its own.
  Ranks ending;

  /// The ranks that a launcher started and connected, or this one alone, without starting MPI.
  static World join();
  /// Turns this single rank into `count` of them. See `start_own_ranks`.
  void grow(int count, std::span<const std::string> words);
};

/// Throws InputError if the launcher's copies cannot reach each other, and would all do all the
/// work.
void require_connected(const Ranks& ranks);

/// Gives OpenMP this rank's share of the node's allowed cores, unless the user has set a number.
void share_cores(const Ranks& ranks);

/// One for each allowed core, or in the CUDA worker each GPU, up to `most_ranks`. Just 1 if a
/// launcher has chosen the ranks, or if the kernels fill the cores with threads.
int ranks_to_start(std::int64_t most_ranks);

}  // namespace echofield::workflows
