#pragma once

#include <filesystem>
#include <optional>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// The user's limit on a node's cores, which ranks that this process starts inherit.
inline constexpr const char* kCoresVariable = "ECHOFIELD_CORES";

/// How many processors the ranks of one node may keep busy: the least of their affinity masks taken
/// together, the control groups' CPU quotas, Slurm's allocation on this node and the user's limit.
int allowed_cores(const Ranks& node = {});

/// The tightest CPU quota, in cores, of this process's control groups (version 1 or 2) and their
/// ancestors. `root` holds proc/ and sys/.
std::optional<double> cgroup_quota_cores(const std::filesystem::path& root = "/");

/// One rank's share of what its node may use: the least of the machine's memory, the control
/// groups' limits and Slurm's allocation; or less, under a limit of its own.
double allowed_memory_bytes(const Ranks& node, const std::filesystem::path& root = "/");

/// A positive whole number in the environment.
std::optional<int> environment_count(const char* name);

}  // namespace echofield::workflows
