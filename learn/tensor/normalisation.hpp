#pragma once

#include <cstdint>

#include "learn/tensor/tensor.hpp"

/// The kernels of batch normalisation, under the rules of operations.hpp. `count` is the number of
/// values that a channel has in the global batch.
namespace echofield::learn::operations {

/// Σ (x − sums / count)² by channel.
void centred_squares(const Tensor& x, const float* sums, float count, Tensor& scratch,
                     float* squares);

/// What a normalisation keeps by channel.
struct ChannelMoments {
  int channels;
  const float* bias;  ///< counts as added to the input
  float *running_mean, *running_variance;
  float *mean, *inverse_deviation;  ///< those in use, of the input without the bias
};
/// Uses a batch's moments, and moves the running ones towards them.
void use_batch_moments(const ChannelMoments& moments, const float* sums, const float* squares,
                       float count);
void use_running_moments(const ChannelMoments& moments);

struct Normalisation {
  const float *mean, *inverse_deviation, *gain, *shift;
  bool rectify;
  /// One for each sample, or null. With `salt` it picks the half of the rectified values that is
  /// dropped; the rest are doubled.
  const std::uint32_t* dropout_keys;
  std::uint32_t salt;
};
/// `addend` may be null.
void normalise(const Normalisation& how, const Tensor& x, const Tensor* addend, Tensor& y);
/// Writes the gains' gradients, then the shifts'.
void normalise_sums(const Normalisation& how, const Tensor& x, const Tensor& dy, Tensor& scratch,
                    float* sums);
/// Copies those sums to the two gradients, and zeroes the bias's.
void hand_out_sums(int channels, const float* sums, float* bias_gradient, float* gain_gradient,
                   float* shift_gradient);
/// `sums` are those of the global batch.
void normalise_gradient(const Normalisation& how, const Tensor& x, const Tensor& dy,
                        const float* sums, float count, Tensor& dx);

}  // namespace echofield::learn::operations
