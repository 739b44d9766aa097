#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// Names a GPU, or a MIG instance, whatever number it has in a process.
using Uuid = std::array<unsigned char, 16>;

struct Gpu {
  int ordinal = 0;  ///< CUDA's number for it, among those that this process sees
  Uuid uuid{};
  std::string name;
};

/// Given the GPUs that each rank of a node sees, at least one, says which of its own each takes:
/// the first of those with the fewest ranks so far. Ranks with the least choice go first.
std::vector<int> assign_gpus(std::span<const std::vector<Uuid>> seen);

/// Gives this rank one of the GPUs that it sees, without starting it, and returns how many GPUs
/// the ranks have in all. Every rank calls it, before any kernel runs.
int take_gpu(const Ranks& ranks, std::span<const Gpu> visible);

/// Whether `take_gpu` put two ranks on one GPU anywhere in the job, which NCCL does not allow.
/// Every rank gets the same answer, without communicating.
bool gpus_are_shared();

}  // namespace echofield::workflows
