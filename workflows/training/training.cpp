#include "workflows/training/training.hpp"

#include <fmt/core.h>

#include "sim/core/error.hpp"
#include "workflows/training/team.hpp"

namespace echofield::workflows {

std::unique_ptr<learn::Backend> backend_for(learn::Precision precision) {
  auto backend = learn::default_backend();
  if (const std::string obstacle = backend->obstacle_to(precision); !obstacle.empty()) {
    throw InputError(fmt::format("the precision is {}, but {}; give --precision fp32",
                                 learn::name_of(precision), obstacle));
  }
  return backend;
}

std::int64_t usual_validation_steps(std::int64_t steps) {
  return std::max<std::int64_t>(divide_up<std::int64_t>(steps, 10), 100);
}

TrainingSummary run_training(learn::Network& network, learn::Backend& backend, learn::Task& task,
                             const Training& training, const learn::TrainingOptions& options,
                             Monitor& monitor, const Ranks& ranks, learn::Allreduce* allreduce,
                             const std::function<bool()>& goes_on) {
  const auto own_allreduce = allreduce == nullptr ? learn::make_allreduce(team_of(ranks)) : nullptr;
  if (allreduce == nullptr) allreduce = own_allreduce.get();
  learn::train(network, backend, task,
               learn::Slots::of_rank(training.batch, ranks.rank(), ranks.size()), *allreduce,
               options, [&](std::int64_t step, double loss) {
                 return monitor.after_step(step, loss) && (!goes_on || goes_on());
               });
  monitor.finish();
  const std::string method =
      fmt::format("{} in {}{}", backend.name(), learn::name_of(training.precision),
                  ranks.size() > 1 ? fmt::format(", gradients through {}", allreduce->name()) : "");
  return {monitor.steps_done(), monitor.best_step(), monitor.final_loss(),
          monitor.best_validation_loss(), method};
}

}  // namespace echofield::workflows
