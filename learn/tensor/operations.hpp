#pragma once

#include <cstdint>

#include "learn/tensor/tensor.hpp"

/// The kernels behind layers, losses and optimisers. Pointers are device memory. Sums run in an
/// order that follows from the shapes alone, so their bits do not depend on the threads.
namespace echofield::learn::operations {

/// `sum` may be `a` or `b`.
void add(std::int64_t count, const float* a, const float* b, float* sum);

/// y = x (1 + x / √(1 + x²)) / 2: shaped like SiLU and GELU, with no exponential to stop a loop
/// from vectorising.
void activate(std::int64_t count, const float* x, float* y);
void activate_gradient(std::int64_t count, const float* x, const float* dy, float* dx);

void add_bias(Shape shape, const float* bias, float* y);
void bias_gradient(Shape shape, const float* dy, Tensor& scratch, float* bias_gradient);

/// y = x (1 + gain) + shift. `controls` holds each sample's gains, then its shifts.
void modulate(Shape shape, const float* x, const float* controls, float* y);
void modulate_gradient(Shape shape, const float* x, const float* controls, const float* dy,
                       Tensor& scratch, float* dx, float* control_gradient);

/// y = fine + coarse, each coarse pixel covering 2 × 2 fine ones. Odd sides round up.
void add_upsampled(Shape fine_shape, const float* fine, const float* coarse, float* y);
void upsample_gradient(Shape fine_shape, const float* dy, float* coarse_gradient);

/// Returns Σ weight |value − target|, and writes its gradient.
double weighted_l1(std::int64_t count, const float* values, const float* targets,
                   const float* weights, Tensor& scratch, float* gradient);

double sum_of_squares(std::int64_t count, const float* values, Tensor& scratch);

struct AdamUpdate {
  float gradient_scale;
  float beta1, beta2, epsilon;
  float first_correction, second_correction;  ///< 1 / (1 − βᵗ)
  float learning_rate;
  float kept;  ///< the share of each value that weight decay leaves
};
void adam(std::int64_t count, const AdamUpdate& update, const float* gradients,
          float* first_moments, float* second_moments, float* values);

}  // namespace echofield::learn::operations
