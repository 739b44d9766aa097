#pragma once

#include <cstdint>

#include "learn/layers/parameters.hpp"

namespace echofield::learn {

struct AdamWOptions {
  double beta1 = 0.9;
  double beta2 = 0.99;
  double epsilon = 1e-8;
  double weight_decay = 0.05;  ///< times the learning rate, each step; biases are exempt
};

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019).
class AdamW {
 public:
  AdamW(Parameters& parameters, const AdamWOptions& options);

  /// Moves the values along the gradients, which count as multiplied by `gradient_scale`.
  void step(double learning_rate, double gradient_scale = 1);

 private:
  Parameters& parameters_;
  AdamWOptions options_;
  std::int64_t steps_ = 0;
  DeviceArray<float> first_moments_;
  DeviceArray<float> second_moments_;
};

}  // namespace echofield::learn
