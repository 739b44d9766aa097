#include "workflows/simulate/simulate.hpp"

#include <fmt/core.h>

#include <chrono>

#include "io/dataset/dataset.hpp"
#include "sim/core/error.hpp"
#include "workflows/program/command.hpp"
#include "workflows/program/launch.hpp"
#include "workflows/program/worker.hpp"
#include "workflows/ranks/progress.hpp"
#include "workflows/simulate/plan.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

/// A job that comes through a pipe can be read only once.
bool is_piped(const Arguments& arguments) {
  std::error_code ignored;
  return std::filesystem::is_other(std::filesystem::status(arguments.text("JOB"), ignored));
}

/// A CPU has finished a job of a few sources and responses by the time that CUDA has started.
bool repays_gpu(const Arguments& arguments) {
  constexpr std::int64_t kFewSources = 4;
  constexpr std::int64_t kFewRows = 64;
  constexpr std::int64_t kFewRays = 400'000;
  if (is_piped(arguments)) return true;
  try {
    const Job job = Job::load(arguments.text("JOB"), arguments.texts("set"));
    if (job.scene_count() > 1) return true;
    const SceneSize size = job.size(0);
    return size.sources > kFewSources || size.sources * size.receivers > kFewRows ||
           size.sources * job.settings().solver.rays.value_or(0) > kFewRays;
  } catch (const InputError&) {
    return false;  // The ranks report it together.
  }
}

/// How many processes to fork into. Ranks need MPI only to write a shard together or to share out
/// GPUs, so only then does the command start again under mpirun.
int take_cores(const Call& call, const Job& job, const std::filesystem::path& folder) {
  int ranks = ranks_to_start(2);
  bool needs_mpi = false;
  if (ranks > 1) {
    const Workload work = work_left(job, folder);
    ranks = ranks_to_start(is_worker() ? work.shards : work.units);
    needs_mpi = is_worker() || group_size(ranks, work.shards, work.units) > 1;
  }
  call.use_all_cores(needs_mpi && !is_piped(call.arguments) ? ranks : 1);
  return is_worker() ? 1 : ranks;
}

void report(const std::filesystem::path& folder, const Workload& made, std::int64_t ranks,
            double seconds) {
  const io::Dataset dataset(folder);
  for (const std::string& warning : trace_warnings(dataset.totals())) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  fmt::print("{}: {} in {}, {} of {}, {} leaked\n", folder.string(),
             counted(dataset.row_count(), "response"), counted(dataset.scene_count(), "scene"),
             size_text(dataset.bytes()), io::store_name(dataset.store()),
             counted(dataset.totals().leaked_rays, "ray"));
  if (made.rows == 0) {
    fmt::print("all were there already\n");
  } else {
    fmt::print("made {}{} in {} on {}\n", made.rows < dataset.row_count() ? "the missing " : "",
               with_commas(made.rows), duration_text(seconds), counted(ranks, "rank"));
  }
}

void run(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  const Arguments& arguments = call.arguments;
  const std::filesystem::path folder = arguments.text("output");
  const Job job =
      call.ranks.together([&] { return Job::load(arguments.text("JOB"), arguments.texts("set")); });

  const int processes = take_cores(call, job, folder);
  const Workload made =
      simulate(job, folder, call.ranks, {.progress = stderr, .processes = processes});

  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const std::int64_t ranks = call.ranks.size() * std::min<std::int64_t>(processes, made.shards);
  call.ranks.on_root([&] { report(folder, made, ranks, taken.count()); });
}

const Registration registration({
    .name = "simulate",
    .summary = "Simulate a job's room impulse responses into a dataset",
    .details =
        "Without a launcher it uses every core, or GPU, that it is allowed. The same command\n"
        "again finishes an interrupted dataset.",
    .operands = {{"JOB", "a job file (TOML), or a recipe's name such as mras-small"}},
    .options = {{"output,o", "DIR", "the dataset's folder", Times::once},
                {"set", "KEY=VALUE",
                 "change a setting of the job, as in response.seconds=2; repeatable", Times::any},
                device_option()},
    .runs_on = RunsOn::all_ranks,
    .repays_gpu = repays_gpu,
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
