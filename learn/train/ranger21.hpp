#pragma once

#include <cstdint>

#include "learn/layers/parameters.hpp"
#include "learn/tensor/ranger.hpp"
#include "learn/train/optimiser.hpp"

namespace echofield::learn {

/// The defaults of the package ranger21 0.1.0.
struct Ranger21Options {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double clipping = 0.01;        ///< a unit's gradient is at most this share of its weights
  double clipping_floor = 1e-3;  ///< the least norm that weights count as
  double weight_decay = 1e-4;
  double norm_loss = 1e-4;
  double softplus_beta = 50;
  int lookahead_steps = 5;
  double lookahead_share = 0.5;
};

/// Ranger21 (Wright and Demeure 2021), without its schedule of learning rates: Adam with unit-wise
/// clipping, centralised and normalised gradients, positive-negative momentum, a softplus
/// denominator and Lookahead. Weight decay and norm loss reach every parameter, where the package's
/// loop gives them to the last alone.
class Ranger21 final : public Optimiser {
 public:
  /// The parameters must have their first values.
  Ranger21(Parameters& parameters, const Ranger21Options& options);

  void advance(double learning_rate) override;
  void apply(float* squared_norm) override;
  std::vector<DeviceArray<float>*> state() override {
    return {&state_.momentum, &state_.other_momentum, &state_.variance, &state_.slow_values};
  }

 private:
  Parameters& parameters_;
  Ranger21Options options_;
  operations::RangerState state_;
};

}  // namespace echofield::learn
