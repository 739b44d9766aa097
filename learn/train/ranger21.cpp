#include "learn/train/ranger21.hpp"

#include <cmath>
#include <utility>

namespace echofield::learn {

Ranger21::Ranger21(Parameters& parameters, const Ranger21Options& options)
    : parameters_(parameters), options_(options) {
  std::vector<operations::RangerUnit> units;
  std::vector<operations::RangerTensor> tensors;
  for (const Parameter& p : parameters.list()) {
    const bool has_units = p.sizes.size() > 1;
    const int count = has_units ? p.sizes[0] : 1;
    const int length = static_cast<int>(p.count() / count);
    const int tensor = static_cast<int>(tensors.size());
    tensors.push_back({static_cast<int>(units.size()), count, has_units});
    for (std::int64_t i = 0; i < count; ++i) {
      units.push_back({static_cast<std::int64_t>(p.offset) + i * length, length, tensor});
    }
  }
  state_.units.assign(units);
  state_.tensors.assign(tensors);
  for (auto* array :
       {&state_.momentum, &state_.other_momentum, &state_.variance, &state_.slow_values}) {
    array->resize(parameters.size());
  }
  device::copy(state_.slow_values.data(), parameters.values.data(),
               parameters.size() * sizeof(float));
}

void Ranger21::advance(double learning_rate) {
  const Ranger21Options& o = options_;
  ++steps;
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const operations::RangerUpdate update{
      .learning_rate = narrow(learning_rate),
      .clipping = narrow(o.clipping),
      .clipping_floor = narrow(o.clipping_floor),
      .weight_decay = narrow(o.weight_decay),
      .norm_loss = narrow(o.norm_loss),
      .momentum_kept = narrow(o.beta1 * o.beta1),
      .momentum_taken = narrow(1 - o.beta1 * o.beta1),
      .variance_kept = narrow(o.beta2),
      .variance_taken = narrow(1 - o.beta2),
      .variance_correction = narrow(correction(o.beta2)),
      .step_size = narrow(learning_rate * correction(o.beta1) / std::hypot(1 + o.beta2, o.beta2)),
      .softplus_beta = narrow(o.softplus_beta),
      .lookahead = narrow(steps % o.lookahead_steps == 0 ? o.lookahead_share : 0),
      .value_count = static_cast<double>(parameters_.count()),
      .momentum = state_.momentum.data(),
      .other_momentum = state_.other_momentum.data()};
  state_.update.upload({&update, 1});
  std::swap(state_.momentum, state_.other_momentum);
}

void Ranger21::apply(float* squared_norm) {
  operations::ranger(state_, parameters_.gradients.data(), parameters_.values.data(), squared_norm);
}

}  // namespace echofield::learn
