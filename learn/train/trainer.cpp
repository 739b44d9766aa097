#include "learn/train/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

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

std::unique_ptr<Optimiser> make_optimiser(Parameters& parameters, const TrainingOptions& options) {
  if (const auto* adam = std::get_if<AdamWOptions>(&options.optimiser))
    return std::make_unique<AdamW>(parameters, *adam);
  return std::make_unique<Ranger21>(parameters, std::get<Ranger21Options>(options.optimiser));
}

/// Leaves the global loss in `figures[0]`, and its gradient in the network's parameters.
void compute_gradients(Network& network, Backend& backend, Task& task, Slots slots,
                       Allreduce& allreduce, std::span<const std::size_t> buckets,
                       DeviceArray<float>& figures) {
  DeviceArray<float>& gradients = network.parameters().gradients;
  std::size_t next = 0;
  const auto send_from = [&](std::size_t finished) {
    for (; next < buckets.size() && buckets[next] >= finished; ++next) {
      const std::size_t end = next == 0 ? gradients.size() : buckets[next - 1];
      allreduce.start(gradients, buckets[next], end - buckets[next]);
    }
  };
  if (slots.count > 0) {
    const Tensor& output = network.forward(backend);
    task.loss(output, network.output_gradient(), figures.data());
  } else {
    gradients.zero();
    figures.zero();
  }
  allreduce.start(figures, 0, 1);
  if (slots.count > 0) network.backward(backend, send_from);
  send_from(0);
  allreduce.finish();
}

}  // namespace

Slots Slots::of_rank(int batch, int rank, int ranks) {
  const auto edge = [&](int r) { return static_cast<int>(std::int64_t{batch} * r / ranks); };
  return {edge(rank), edge(rank + 1) - edge(rank)};
}

double TrainingOptions::learning_rate_at(std::int64_t step) const {
  if (constant_rate) return learning_rate;
  const double warm_up = std::max(1.0, warm_up_share * static_cast<double>(steps));
  const double rising = static_cast<double>(step + 1) / warm_up;
  const double falling =
      static_cast<double>(steps - step) / (static_cast<double>(steps) - warm_up + 1);
  return learning_rate * std::min(rising, falling);
}

std::int64_t train(Network& network, Backend& backend, Task& task, Slots slots,
                   Allreduce& allreduce, const TrainingOptions& options,
                   const std::function<bool(std::int64_t step, double loss)>& report,
                   const Attach& attach) {
  Parameters& parameters = network.parameters();
  const std::vector<std::size_t> buckets = bucket_starts(parameters, options.bucket_floats);
  // These outlive the handler below: freeing GPU memory waits for sums that may never finish.
  std::unique_ptr<Optimiser> optimiser;
  DeviceArray<float> figures("learn::step_figures");  // the loss, and its gradient's squared norm
  // NCCL would need all ranks to record at the same steps, and MPI's sums are not on the device.
  const bool replays = options.replays && allreduce.is_alone() && device::Recording::is_possible();
  Replayer replayer;
  std::int64_t step = 0, replayed = 0;
  bool loss_is_finite = true;
  try {
    optimiser = make_optimiser(parameters, options);
    figures.resize(2);
    parameters.gradients.resize(parameters.size());
    std::vector<DeviceArray<float>*> state = optimiser->state();
    state.push_back(&parameters.values);
    if (attach) step = optimiser->steps = attach(std::move(state));
    const auto launch_step = [&] {
      compute_gradients(network, backend, task, slots, allreduce, buckets, figures);
      optimiser->apply(figures.data() + 1);
    };
    for (; step < options.steps; ++step) {
      if (slots.count > 0) task.load(step, slots);
      optimiser->advance(options.learning_rate_at(step));
      if (replays) {
        replayed += replayer.run(network.input_shapes(), launch_step) ? 1 : 0;
      } else {
        launch_step();
      }
      allreduce.wait();
      const std::vector<float> on_host = figures.to_host();
      const float loss = on_host[0], squared_norm = on_host[1];
      loss_is_finite = std::isfinite(loss);
      if (!loss_is_finite || !std::isfinite(squared_norm)) break;
      if (report && !report(step, loss)) return replayed;
    }
  } catch (const std::exception&) {
    allreduce.abandon(std::current_exception());
    throw;
  }
  if (step == options.steps) return replayed;
  throw InputError(fmt::format(
      "training stopped at step {} of {}: the {} is not finite; try a learning rate below {:g}",
      step + 1, options.steps, loss_is_finite ? "gradient of the loss" : "loss",
      options.learning_rate));
}

}  // namespace echofield::learn
