#pragma once

#include "learn/tensor/tensor.hpp"

/// Kernels that change an image's size or channels, under the rules of operations.hpp.
namespace echofield::learn::operations {

/// Copies `count` channels of every pixel.
void copy_channels(const Tensor& from, int from_channel, int count, Tensor& to, int to_channel);

/// Fills the last two channels with the row and the column, each running from −1 to 1.
void write_ramps(Tensor& y);

/// Adds a border of one pixel, mirrored about the outermost ones.
void reflect(const Tensor& x, Tensor& y);
void reflect_gradient(const Tensor& dy, Tensor& dx);

/// A depthwise transposed convolution of 4 × 4, stride 2 and padding 1, with a bias. Its weights
/// are channels × kTaps, and its kernels take `taps`, which are their transpose.
inline constexpr int kTaps = 16;
void transpose(int rows, int columns, const float* from, float* to);
void enlarge(const Tensor& x, const float* taps, const float* bias, Tensor& y);
void enlarge_gradient(const Tensor& dy, const float* taps, Tensor& dx);
void enlarge_tap_gradient(const Tensor& x, const Tensor& dy, Tensor& scratch, float* tap_gradient);

}  // namespace echofield::learn::operations
