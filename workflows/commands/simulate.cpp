#include "workflows/simulate/simulate.hpp"

#include <fmt/core.h>

#include <chrono>

#include "io/dataset/dataset.hpp"
#include "workflows/program/command.hpp"
#include "workflows/program/launch.hpp"
#include "workflows/ranks/progress.hpp"
#include "workflows/simulate/plan.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

/// How many processes to fork into. Only ranks that write a shard together need MPI, so only then
/// does the command start again under mpirun.
int take_cores(const Call& call, const Job& job, const std::filesystem::path& folder) {
  if (ranks_to_start(2) == 1) return 1;
  const Workload work = work_left(job, folder);
  const int ranks = ranks_to_start(work.units);
  // A job that came through a pipe cannot be read again.
  const bool is_piped = std::filesystem::is_other(call.arguments.text("JOB"));
  if (group_size(ranks, work.shards, work.units) > 1 && !is_piped) call.use_all_cores(ranks);
  return ranks;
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
    .details = "Without a launcher it uses every core that it is allowed. The same command again\n"
               "finishes an interrupted dataset.",
    .operands = {{"JOB", "a job file (TOML), or a recipe's name such as mras-small"}},
    .options = {{"output,o", "DIR", "the dataset's folder", Times::once},
                {"set", "KEY=VALUE",
                 "change a setting of the job, as in response.seconds=2; repeatable", Times::any},
                device_option()},
    .runs_on = RunsOn::all_ranks,
    .run = run,
});

}  // namespace
}  // namespace echofield::workflows
