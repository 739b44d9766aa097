#include "workflows/training/team.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "workflows/ranks/cores.hpp"

namespace echofield::workflows {
namespace {

/// A rank's number for its GPU says nothing, since Slurm may show each rank another one as 0.
bool has_a_gpu_each(const Ranks& ranks) {
  if (device::kKind != device::Kind::cuda) return false;
  std::vector<std::array<char, 32>> mine(1);
  ranks.together(learn::gpu_address).copy(mine[0].data(), mine[0].size());
  const auto on_node = ranks.node().allgather(mine);
  const std::size_t distinct = std::set(on_node.begin(), on_node.end()).size();
  std::array shared{static_cast<std::int64_t>(on_node.size() - distinct)};
  ranks.allreduce(shared);
  return shared[0] == 0;
}

}  // namespace

learn::Team team_of(const Ranks& ranks) {
  return {.rank = ranks.rank(),
          .size = ranks.size(),
          .has_a_gpu_each = has_a_gpu_each(ranks),
          .sum_in_place = [ranks](std::span<float> values) { ranks.allreduce(values); },
          .broadcast = [ranks](std::span<char> bytes) { ranks.broadcast(bytes); },
          .abort =
              [](const std::exception_ptr& error) {
                const Failure failure = Failure::of(error);
                failure.print();
                Ranks::abort(failure.exit_status());
              }};
}

int batch_helpers(const Ranks& ranks) {
  if (device::kKind == device::Kind::cpu) return 0;
  const Ranks node = ranks.node();
  const int cores = std::min(allowed_cores(node) / node.size(), allowed_cores());
  return std::max(cores - 1, 1);  // one launches the kernels
}

}  // namespace echofield::workflows
