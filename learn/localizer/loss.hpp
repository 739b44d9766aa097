#pragma once

#include <cmath>

#include "learn/localizer/network.hpp"
#include "sim/core/portable.hpp"

namespace echofield::learn {

/// A position as the network's outputs give it.
using LocalizerTarget = std::array<float, kCoordinates>;
inline LocalizerTarget target_at(const Coordinates& position) {
  LocalizerTarget target{};
  for (int i = 0; i < kCoordinates; ++i)
    target[i] = static_cast<float>((position[i] - kOutputCentres[i]) / kOutputUnits[i]);
  return target;
}

/// One sample's weighted absolute error, over both towers. `gradient` may be null; it also teaches
/// the expected errors.
ECHOFIELD_KERNEL float localizer_loss(const float* outputs, const float* target, float* gradient) {
  constexpr float kWeights[kCoordinates]{3, 1, 0.5F};
  constexpr float kSpreadWeight = 0.02F;
  float loss = 0;
  for (int first = 0; first < kTowers * kTowerOutputs; first += kTowerOutputs) {
    for (int i = 0; i < kCoordinates; ++i) {
      const float error = outputs[first + i] - target[i];
      loss += kWeights[i] * fabsf(error);
      if (gradient == nullptr) continue;
      gradient[first + i] = copysignf(kWeights[i], error);
      // Of the Laplace distribution's log-likelihood, whose best scale is the mean absolute error.
      const float scaled_error = fabsf(error) * expf(-outputs[first + kCoordinates + i]);
      gradient[first + kCoordinates + i] = kSpreadWeight * (1 - min(30.0F, scaled_error));
    }
  }
  return loss;
}

/// Writes, on the device, `scale` times the sum of the samples' losses, and its gradient.
void localizer_losses(const Tensor& outputs, const Tensor& targets, float scale, Tensor& scratch,
                      Tensor& gradient, float* total);

}  // namespace echofield::learn
