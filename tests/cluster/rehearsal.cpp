// Runs the real queue, trace boards, shard files and index of the recipe `mras` on more ranks than
// there are cores, with sleeps in place of tracing, and compares the time with the projection.
// Usage: mpirun -n 64 rehearsal FOLDER SLOWDOWN

#include <fmt/format.h>

#include <map>
#include <thread>

#include "workflows/datasets/indexing.hpp"
#include "workflows/datasets/simulate.hpp"
#include "workflows/runtime/launch.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/timings.hpp"
#include "workflows/tasks/scaling/projection.hpp"

using namespace echofield;
using namespace echofield::workflows;

namespace {

/// The sleeps are lengthened by `slowdown`, so that the few cores keep up with the files.
void rehearse(const Ranks& ranks, const std::filesystem::path& folder, double slowdown) {
  const std::array<std::string, 2> without_echograms{"response.store=parameters",
                                                     "response.seconds=1"};
  const Job job = Job::load("mras", without_echograms);
  const WorkPlan plan = plan_of(job, ranks);
  std::vector<double> unit_s;
  ranks.on_root([&] {
    unit_s = draw_unit_seconds(plan, sample_units(Job::load("mras"), plan, 15));
    for (double& seconds : unit_s) seconds *= slowdown;
  });
  ranks.broadcast(unit_s);
  std::map<std::pair<std::int64_t, std::int64_t>, double> by_source;
  for (std::int64_t index = 0; index < plan.unit_count(); ++index)
    by_source[{plan.unit(index).scene, plan.unit(index).source}] = unit_s[index];

  const auto sleep = [&](std::span<const sim::Unit> units) {
    sim::Traced traced;
    for (const sim::Unit& unit : units) {
      std::this_thread::sleep_for(
          std::chrono::duration<double>(by_source.at({unit.scene_index, unit.source})));
      traced.echograms.offsets.resize(traced.echograms.offsets.size() + unit.rows());
      traced.parameters.resize(traced.echograms.size());
      traced.reports.emplace_back();
    }
    return traced;
  };
  ranks.barrier();
  Simulated done;
  const double all_s =
      seconds_of([&] { done = simulate(job, folder, ranks, {.stand_in = sleep}); });
  if (!ranks.is_root()) return;
  const io::ScalingRow projected = project_simulation(plan, unit_s, ranks.size(), {});
  fmt::print("{} ranks, {} rows, sleeps {} times as long as the traces\n", ranks.size(),
             io::Dataset(folder).row_count(), slowdown);
  fmt::print("shards: ideal {:.2f} s, projected {:.2f} s, measured {:.2f} s\n",
             projected.seconds * projected.efficiency, projected.seconds, all_s - done.index.all_s);
  fmt::print("index: {:.2f} s, of which rank 0 worked alone for {:.3f} s\n", done.index.all_s,
             done.index.alone_s);
}

}  // namespace

int main(int argc, char** argv) {
  const auto failure = attempt([&] {
    if (argc != 3) throw std::invalid_argument("usage: rehearsal FOLDER SLOWDOWN");
    rehearse(World::join().ranks, argv[1], std::stod(argv[2]));
    mpi::finalize();
  });
  if (!failure) return 0;
  failure->print();
  mpi::abort(failure->exit_status());
}
