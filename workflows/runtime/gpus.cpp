#include "workflows/runtime/gpus.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "sim/core/device.hpp"

namespace echofield::workflows {
namespace {

bool any_is_shared = false;

struct VisibleGpu {
  int rank;
  Uuid uuid;
};

}  // namespace

std::vector<int> assign_gpus(std::span<const std::vector<Uuid>> seen) {
  std::vector<int> order(seen.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int rank) { return std::pair(seen[rank].size(), rank); });
  std::map<Uuid, int> ranks_on;
  std::vector<int> taken(seen.size());
  for (const int rank : order) {
    const auto emptiest =
        std::ranges::min_element(seen[rank], {}, [&](const Uuid& gpu) { return ranks_on[gpu]; });
    ranks_on[*emptiest] += 1;
    taken[rank] = static_cast<int>(emptiest - seen[rank].begin());
  }
  return taken;
}

int take_gpu(const Ranks& ranks, std::span<const Gpu> visible) {
  const Ranks node = ranks.node();
  std::vector<VisibleGpu> mine;
  for (const Gpu& gpu : visible) mine.push_back({node.rank(), gpu.uuid});
  std::vector<std::vector<Uuid>> seen(node.size());
  for (const auto& [rank, uuid] : node.allgather(mine)) seen[rank].push_back(uuid);
  const Gpu& gpu = visible[assign_gpus(seen)[node.rank()]];

  const std::vector<Uuid> taken = ranks.allgather(std::vector{gpu.uuid});
  device::choose(gpu.ordinal, static_cast<int>(std::ranges::count(taken, gpu.uuid)));
  const auto in_use = static_cast<int>(std::set(taken.begin(), taken.end()).size());
  any_is_shared = in_use < ranks.size();
  return in_use;
}

bool gpus_are_shared() { return any_is_shared; }

}  // namespace echofield::workflows
