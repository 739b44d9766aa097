#pragma once

namespace echofield::learn {

/// Moves the parameters that it was made for along their gradients.
class Optimiser {
 public:
  virtual ~Optimiser() = default;

  /// The square of the gradients' norm goes to `squared_norm`, on the device.
  virtual void step(double learning_rate, float* squared_norm) = 0;
};

}  // namespace echofield::learn
