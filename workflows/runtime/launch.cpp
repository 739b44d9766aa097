#include "workflows/runtime/launch.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>

#include "io/staging/descriptor.hpp"
#include "sim/core/error.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/own_ranks.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// The shell of `srun --pty` is one task of its step, and the others never run what is typed there.
bool is_typed_in_a_step() {
  return is_set("SLURM_PTY_PORT") && environment_count("SLURM_TASK_PID") != getpid() &&
         io::Descriptor("/dev/tty", O_RDONLY | O_NOCTTY).is_open() &&
         !is_set("OMPI_COMM_WORLD_SIZE") && !is_set("MPI_LOCALNRANKS");
}

/// A step of one task, such as `srun --pty bash` or `srun -n 1 -c 16`, only says where to run.
bool launcher_chose_ranks() { return is_set("OMPI_COMM_WORLD_SIZE") || launched_tasks() > 1; }

}  // namespace

int launched_tasks() {
  if (is_typed_in_a_step()) return 1;
  // Inside Slurm, mpirun's ranks inherit the variables of the step that started its daemons.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = environment_count(variable)) return *count;
  }
  return 1;
}

bool is_first_task() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (is_set(variable)) return !environment_count(variable);
  }
  return true;
}

World World::join() {
  const bool can_connect =
      is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMIX_RANK") || is_set("PMI_RANK");
  const Ranks ranks = launched_tasks() > 1 && can_connect ? Ranks(mpi::world())
                                                          : rejoin_own_ranks().value_or(Ranks());
  return {ranks, ranks.split(0)};
}

void World::grow(int count, std::span<const std::string> words) {
  ranks = start_own_ranks(count, words);
  ending = ranks.split(0);
  share_cores(ranks);
}

void require_connected(const Ranks& ranks) {
  if (ranks.size() >= launched_tasks()) return;
#ifdef ECHOFIELD_MPI
  const char* remedy =
      "use `srun --mpi=pmix` or `--mpi=pmi2`, or the mpirun of the MPI that "
      "echofield was built with";
#else
  const char* remedy =
      "this echofield has no MPI. Start one copy, which takes every core of its "
      "node, divide a simulation with --part in a job array, or build it from source";
#endif
  throw InputError(
      fmt::format("{} copies were started that cannot reach each other through MPI; {}",
                  launched_tasks(), remedy));
}

void share_cores(const Ranks& ranks) {
  const Ranks node = ranks.node();
  // Ranks may be bound to a core each, or all to the same set, so their masks are counted together.
  const int threads = std::clamp(allowed_cores(node) / node.size(), 1, allowed_cores());
  if (!is_set("OMP_NUM_THREADS")) omp_set_num_threads(threads);
}

int ranks_to_start(std::int64_t most_ranks) {
  if (launcher_chose_ranks()) return 1;
  const std::int64_t on_cpu = ECHOFIELD_KERNELS_USE_THREADS ? 1 : allowed_cores();
  const std::int64_t places = is_worker() ? std::ssize(survey_gpus().gpus) : on_cpu;
  return static_cast<int>(std::max<std::int64_t>(1, std::min(most_ranks, places)));
}

}  // namespace echofield::workflows
