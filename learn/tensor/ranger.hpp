#pragma once

#include <cstdint>

#include "sim/core/device.hpp"

/// The kernels of learn::Ranger21.
namespace echofield::learn::operations {

/// The weights under one index of a parameter's first dimension, or a whole vector.
struct RangerUnit {
  std::int64_t offset;
  int length;
  int tensor;
  // A step fills in the rest.
  float clip = 0;
  float centre = 0;  ///< what is taken off the gradient
  float value_norm = 0;
  double spread = 0;  ///< Σ (clipped gradient − its mean)²
  double mean = 0;
  double squares = 0;  ///< of the gradient as it came
};

struct RangerTensor {
  int first_unit, units;
  bool centralised;
  // A step fills in the rest.
  float first_scale = 0, second_scale = 0;
  double squares = 0, scaled_squares = 0;
};

struct RangerTotals {
  double variance_sum;
  float kept;  ///< the share of a value that weight decay leaves
};

struct RangerUpdate {
  float learning_rate;
  float clipping, clipping_floor;
  float weight_decay, norm_loss;
  float momentum_kept, momentum_taken;  ///< β₁² and 1 − β₁²
  float variance_kept, variance_taken;  ///< β₂ and 1 − β₂
  float variance_correction;            ///< 1 / (1 − β₂ᵗ)
  float step_size;                      ///< with the corrections of the momentum
  float softplus_beta;
  float lookahead;  ///< the share of the fast weights that stays; 0 between merges
  double value_count;
  float* momentum;  ///< the one that this step feeds; the two take turns
  const float* other_momentum;
};

struct RangerState {
  DeviceArray<RangerUpdate> update{"learn::update", 1};
  DeviceArray<RangerUnit> units{"learn::ranger_units"};
  DeviceArray<RangerTensor> tensors{"learn::ranger_tensors"};
  DeviceArray<RangerTotals> totals{"learn::ranger_totals", 1};
  DeviceArray<float> partial_sums{"learn::ranger_sums"};
  DeviceArray<float> momentum{"learn::momentum"};  ///< the one that the next step feeds
  DeviceArray<float> other_momentum{"learn::momentum"};
  DeviceArray<float> variance{"learn::variance"};
  DeviceArray<float> slow_values{"learn::slow_values"};
};

/// Two sweeps over the parameters. The gradients' sum of squares goes to `squared_norm`.
void ranger(RangerState& state, const float* gradients, float* values, float* squared_norm);

}  // namespace echofield::learn::operations
