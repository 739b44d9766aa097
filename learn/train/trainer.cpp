#include "learn/train/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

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

std::unique_ptr<Optimiser> make_optimiser(Parameters& parameters, const AdamWOptions& options) {
  return std::make_unique<AdamW>(parameters, options);
}
std::unique_ptr<Optimiser> make_optimiser(Parameters& parameters, const Ranger21Options& options) {
  return std::make_unique<Ranger21>(parameters, options);
}

class Stepper {
 public:
  Stepper(Network& network, Backend& backend, Task& task, Slots slots, Allreduce& allreduce,
          const TrainingOptions& options)
      : network_(network),
        backend_(backend),
        task_(task),
        slots_(slots),
        allreduce_(allreduce),
        options_(options),
        starts_(bucket_starts(network.parameters(), options.bucket_floats)),
        optimiser_(std::visit(
            [&](const auto& chosen) { return make_optimiser(network.parameters(), chosen); },
            options.optimiser)) {
    network.parameters().gradients.resize(network.parameters().size());
  }

  std::int64_t go_on_from(const Attach& attach) {
    std::vector<DeviceArray<float>*> state = optimiser_->state();
    state.push_back(&network_.parameters().values);
    return optimiser_->steps = attach(std::move(state));
  }

  /// Returns the global loss, and the squared norm of its gradient.
  std::array<float, 2> run(std::int64_t step) {
    DeviceArray<float>& gradients = network_.parameters().gradients;
    std::size_t bucket = 0;
    const auto send_from = [&](std::size_t finished) {
      for (; bucket < starts_.size() && starts_[bucket] >= finished; ++bucket) {
        const std::size_t end = bucket == 0 ? gradients.size() : starts_[bucket - 1];
        allreduce_.start(gradients, starts_[bucket], end - starts_[bucket]);
      }
    };

    if (slots_.count > 0) {
      task_.load(step, slots_);
      const Tensor& output = network_.forward(backend_);
      task_.loss(output, network_.output_gradient(), figures_.data());
    } else {
      gradients.zero();
      figures_.zero();
    }
    allreduce_.start(figures_, 0, 1);
    if (slots_.count > 0) network_.backward(backend_, send_from);
    send_from(0);
    allreduce_.finish();
    optimiser_->step(options_.learning_rate_at(step), figures_.data() + 1);

    std::array<float, 2> figures{};
    allreduce_.wait();
    figures_.download(figures);
    return figures;
  }

 private:
  Network& network_;
  Backend& backend_;
  Task& task_;
  Slots slots_;
  Allreduce& allreduce_;
  const TrainingOptions& options_;
  std::vector<std::size_t> starts_;
  std::unique_ptr<Optimiser> optimiser_;
  DeviceArray<float> figures_{"learn::step_figures", 2};
};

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

void train(Network& network, Backend& backend, Task& task, Slots slots, Allreduce& allreduce,
           const TrainingOptions& options,
           const std::function<bool(std::int64_t step, double loss)>& report,
           const Attach& attach) {
  // It outlives the handler below: freeing GPU memory waits for sums that may never finish.
  std::optional<Stepper> stepper;
  std::int64_t step = 0;
  bool loss_is_finite = true;
  try {
    stepper.emplace(network, backend, task, slots, allreduce, options);
    if (attach) step = stepper->go_on_from(attach);
    for (; step < options.steps; ++step) {
      const auto [loss, squared_norm] = stepper->run(step);
      loss_is_finite = std::isfinite(loss);
      if (!loss_is_finite || !std::isfinite(squared_norm)) break;
      if (report && !report(step, loss)) return;
    }
  } catch (const std::exception&) {
    allreduce.abandon(std::current_exception());
    throw;
  }
  if (step == options.steps) return;
  throw InputError(fmt::format(
      "training stopped at step {} of {}: the {} is not finite; try a learning rate below {:g}",
      step + 1, options.steps, loss_is_finite ? "gradient of the loss" : "loss",
      options.learning_rate));
}

}  // namespace echofield::learn
