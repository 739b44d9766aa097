#pragma once

#include <cstdint>

#include "learn/layers/parameters.hpp"
#include "learn/tensor/operations.hpp"
#include "learn/train/optimiser.hpp"

namespace echofield::learn {

struct AdamWOptions {
  double beta1 = 0.9;
  double beta2 = 0.99;
  double epsilon = 1e-8;
  double weight_decay = 0.05;  ///< times the learning rate, each step; biases are exempt
  double max_gradient_norm = 1;
};

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019).
class AdamW final : public Optimiser {
 public:
  AdamW(Parameters& parameters, const AdamWOptions& options);

  void advance(double learning_rate) override;
  /// Moves the values along the gradients, clipped by their norm.
  void apply(float* squared_norm) override;
  std::vector<DeviceArray<float>*> state() override { return {&first_moments_, &second_moments_}; }

 private:
  Parameters& parameters_;
  AdamWOptions options_;
  DeviceArray<float> first_moments_;
  DeviceArray<float> second_moments_;
  DeviceArray<operations::ValueKind> kinds_{"learn::kinds"};
  DeviceArray<operations::AdamUpdate> update_{"learn::update", 1};
  Tensor scratch_;
};

}  // namespace echofield::learn
