#include "workflows/runtime/cores.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <string>

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

int affinity_cores(const Ranks& node) {
  std::vector<cpu_set_t> mask(8);  // 8,192 processors
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) != 0) CPU_SET(0, mask.data());
  const std::vector<cpu_set_t> all = node.allgather(mask);
  for (std::size_t at = 0; at < all.size(); at += mask.size()) {
    CPU_OR_S(bytes, mask.data(), mask.data(), &all[at]);
  }
  return CPU_COUNT_S(bytes, mask.data());
}

/// "No limit" is written "max" in version 2 and -1 in version 1.
std::optional<double> quota_in(const fs::path& group) {
  double quota_us = 0;
  double period_us = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota_us >> period_us)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(group / "cpu.cfs_period_us") >> period_us;
  }
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  return quota_us / period_us;
}

std::optional<double> memory_limit_in(const fs::path& group) {
  double bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> tightest_limit(const fs::path& root, const std::string& controller,
                                     std::optional<double> (*limit_in)(const fs::path&)) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  // Lines read "ID:CONTROLLERS:PATH"; version 2 names no controllers.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    const fs::path mount = root / "sys/fs/cgroup" / controllers;
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = limit_in(mount / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cgroup_quota_cores(const fs::path& root) {
  return tightest_limit(root, "cpu", quota_in);
}

double allowed_memory_bytes(const Ranks& node, const fs::path& root) {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  bytes = std::min(bytes, tightest_limit(root, "memory", memory_limit_in).value_or(bytes));
  constexpr double kMebibyte = 1 << 20;
  if (const auto all = environment_count("SLURM_MEM_PER_NODE"))
    bytes = std::min(bytes, kMebibyte * *all);
  const auto each = environment_count("SLURM_MEM_PER_CPU"),
             cores = environment_count("SLURM_CPUS_ON_NODE");
  if (each && cores) bytes = std::min(bytes, kMebibyte * *each * *cores);
  bytes /= node.size();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

std::optional<int> environment_count(const char* name) {
  const char* text = std::getenv(name);
  const int count = text == nullptr ? 0 : std::atoi(text);
  return count > 0 ? std::optional(count) : std::nullopt;
}

int allowed_cores(const Ranks& node) {
  int cores = affinity_cores(node);
  if (const auto quota = cgroup_quota_cores()) {
    cores = static_cast<int>(std::min<double>(cores, std::ceil(*quota)));
  }
  for (const char* variable : {"SLURM_CPUS_ON_NODE", kCoresVariable})
    cores = std::min(cores, environment_count(variable).value_or(cores));
  return cores;
}

}  // namespace echofield::workflows
