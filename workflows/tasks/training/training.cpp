#include "workflows/tasks/training/training.hpp"

#include <fmt/format.h>

#include "io/hdf5/hdf5.hpp"
#include "io/text/numbers.hpp"
#include "sim/core/error.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/tasks/training/resume.hpp"
#include "workflows/tasks/training/team.hpp"

namespace echofield::workflows {

std::unique_ptr<learn::Backend> backend_for(learn::Precision precision) {
  auto backend = learn::default_backend(precision);
  if (const std::string obstacle = backend->obstacle_to(precision); !obstacle.empty()) {
    throw InputError(fmt::format("the precision is {}, but {}; give --precision fp32",
                                 learn::name_of(precision), obstacle));
  }
  return backend;
}

double example_memory_bytes(const Training& training, const Ranks& ranks) {
  return training.memory_bytes.value_or(allowed_memory_bytes(ranks.node()) / 3);
}

TrainingSummary run_training(const TrainingRun& run, const Training& training,
                             const TrainingFiles& files, const Ranks& ranks, std::FILE* log) {
  const std::int64_t validate_every = run.validate_every.value_or(
      max<std::int64_t>(divide_up<std::int64_t>(training.steps, 10), 100));
  // Helpers may be reading the next batch from a dataset whenever a file is written.
  const auto keep = [&](std::int64_t steps) {
    const auto lock = io::hdf5::lock();
    run.keep(steps);
  };
  Monitor monitor({training.steps, validate_every, training.patience, files, run.minutes}, ranks,
                  log, run.validate, keep);
  const learn::TrainingOptions usual{training.steps, training.learning_rate};
  const auto own_allreduce =
      run.allreduce == nullptr ? learn::make_allreduce(team_of(ranks)) : nullptr;
  learn::Allreduce* allreduce = own_allreduce ? own_allreduce.get() : run.allreduce;
  // A training may go on under another limit on its time, which is the last of its options.
  const std::string& options = training.record.options;
  Resumer resumer(
      fmt::format("{}directional = {}\nsolver = {}\n",
                  options.substr(0, options.find("minutes = ")),
                  static_cast<int>(training.directional), training.record.data_solver_version),
      monitor, ranks);
  ranks.barrier();
  const Timings before = Timed::since();
  bool stopped = false;
  const auto after_step = [&](std::int64_t step, double loss) {
    if (!monitor.after_step(step, loss) || step + 1 == training.steps) return false;
    std::array<std::int64_t, 3> votes{monitor.time_left_s() <= 0, stop_requested(),
                                      resumer.is_due()};
    ranks.allreduce(votes);
    if (votes[0] > 0) return false;
    stopped = votes[1] > 0;
    if (stopped || votes[2] > 0) {
      const auto lock = io::hdf5::lock();
      resumer.save();
    }
    return !stopped;
  };
  const std::int64_t replayed = learn::train(
      run.network, run.backend, run.task,
      learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size()), *allreduce,
      run.options.value_or(usual), after_step, [&](std::vector<DeviceArray<float>*> state) {
        if (run.statistics != nullptr) state.push_back(run.statistics);
        resumer.attach(std::move(state));
        return monitor.steps_done();
      });
  if (stopped) {
    throw Interrupted(fmt::format("stopped after step {} of {}; run the same command to go on",
                                  io::with_commas(monitor.steps_done()),
                                  io::with_commas(training.steps)));
  }
  monitor.finish();
  const std::string method = fmt::format(
      "{} in {}{}{}", run.backend.name(), learn::name_of(training.precision),
      ranks.size() > 1 ? fmt::format(", gradients through {}", allreduce->name()) : "",
      replayed > 0 ? fmt::format(", {} from graphs", io::counted(replayed, "step")) : "");
  return {monitor.steps_done(),
          monitor.best_step(),
          monitor.final_loss(),
          monitor.best_validation_loss(),
          method,
          Timed::since(before),
          resumer.path()};
}

}  // namespace echofield::workflows
