#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield::learn {

/// Moves the parameters that it was made for along their gradients.
class Optimiser {
 public:
  virtual ~Optimiser() = default;

  /// Begins a step, by sending the device the numbers that change from one to the next.
  virtual void advance(double learning_rate) = 0;
  /// Ends it, with launches that are the same at every step. The square of the gradients' norm goes
  /// to `squared_norm`, on the device.
  virtual void apply(float* squared_norm) = 0;

  /// With these arrays filled and `steps` set as they were, it goes on as it would have.
  virtual std::vector<DeviceArray<float>*> state() = 0;
  std::int64_t steps = 0;  ///< done so far

 protected:
  /// Adam's bias correction, 1 / (1 − βᵗ).
  double correction(double beta) const {
    return 1 / (1 - std::pow(beta, static_cast<double>(steps)));
  }
};

}  // namespace echofield::learn
