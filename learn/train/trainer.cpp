#include "learn/train/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "learn/tensor/operations.hpp"
#include "sim/core/error.hpp"

namespace echofield::learn {
namespace {

/// Where buckets begin, from the last to the first. They follow from the parameters alone, so that
/// a rank with no slots sends the same messages as the others.
std::vector<std::size_t> bucket_starts(const Parameters& parameters, std::size_t bucket_floats) {
  std::vector<std::size_t> starts;
  std::size_t end = parameters.size();
  for (auto p = parameters.list().rbegin(); p != parameters.list().rend(); ++p) {
    if (end - p->offset < bucket_floats && p->offset > 0) continue;
    starts.push_back(p->offset);
    end = p->offset;
  }
  return starts;
}

}  // namespace

Slots Slots::of_rank(int batch, int rank, int ranks) {
  const auto edge = [&](int r) { return static_cast<int>(std::int64_t{batch} * r / ranks); };
  return {edge(rank), edge(rank + 1) - edge(rank)};
}

double TrainingOptions::learning_rate_at(std::int64_t step) const {
  const double warm_up = std::max(1.0, warm_up_share * static_cast<double>(steps));
  const double rising = static_cast<double>(step + 1) / warm_up;
  const double falling =
      static_cast<double>(steps - step) / (static_cast<double>(steps) - warm_up + 1);
  return learning_rate * std::min(rising, falling);
}

void train(Network& network, Backend& backend, Task& task, Slots slots, Allreduce& allreduce,
           const TrainingOptions& options,
           const std::function<void(std::int64_t step, double loss)>& report) {
  Parameters& parameters = network.parameters();
  parameters.gradients.resize(parameters.size());
  const std::vector<std::size_t> starts = bucket_starts(parameters, options.bucket_floats);
  AdamW optimiser(parameters, options.optimiser);
  Tensor scratch;

  for (std::int64_t step = 0; step < options.steps; ++step) {
    std::size_t bucket = 0;
    const auto send_from = [&](std::size_t finished) {
      for (; bucket < starts.size() && starts[bucket] >= finished; ++bucket) {
        const std::size_t end = bucket == 0 ? parameters.size() : starts[bucket - 1];
        allreduce.start(parameters.gradients, starts[bucket], end - starts[bucket]);
      }
    };

    double loss = 0;
    if (slots.count > 0) {
      task.load(step, slots);
      const Tensor& output = network.forward(backend);
      loss = task.loss(output, network.output_gradient());
      network.backward(backend, send_from);
    } else {
      parameters.gradients.zero();
    }
    send_from(0);
    allreduce.finish();
    loss = allreduce.sum(loss);

    const double norm = std::sqrt(operations::sum_of_squares(
        static_cast<std::int64_t>(parameters.size()), parameters.gradients.data(), scratch));
    if (!std::isfinite(loss) || !std::isfinite(norm)) {
      throw InputError(fmt::format(
          "training stopped at step {} of {}: the {} is not finite; try a learning rate below {:g}",
          step + 1, options.steps, std::isfinite(loss) ? "gradient of the loss" : "loss",
          options.learning_rate));
    }
    optimiser.step(options.learning_rate_at(step),
                   norm > options.max_gradient_norm ? options.max_gradient_norm / norm : 1);
    if (report) report(step, loss);
  }
}

}  // namespace echofield::learn
