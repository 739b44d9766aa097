#include "workflows/tasks/training/team.hpp"

#include <algorithm>
#include <array>

#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/gpus.hpp"
#include "workflows/runtime/mpi.hpp"

namespace echofield::workflows {
learn::Team team_of(const Ranks& ranks) {
  return {.rank = ranks.rank(),
          .size = ranks.size(),
          .has_a_gpu_each = device::kKind == device::Kind::cuda && !gpus_are_shared(),
          .sum_in_place = [ranks](std::span<float> values) { ranks.allreduce(values); },
          .broadcast = [ranks](std::span<char> bytes) { ranks.broadcast(bytes); },
          .abort =
              [](const std::exception_ptr& error) {
                const Failure failure = Failure::of(error);
                failure.print();
                mpi::abort(failure.exit_status());
              }};
}

int batch_helpers(const Ranks& ranks) {
  if (device::kKind == device::Kind::cpu) return 0;
  const Ranks node = ranks.node();
  const int cores = std::min(allowed_cores(node) / node.size(), allowed_cores());
  return std::max(cores - 1, 1);  // one launches the kernels
}

}  // namespace echofield::workflows
