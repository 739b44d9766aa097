#pragma once

#include <string>

#include "learn/layers/network.hpp"
#include "learn/tensor/operations.hpp"

/// Each function adds one layer to a network and returns its output. A layer with parameters names
/// them NAME.weight and NAME.bias. Weights start with a deviation of gain / √(inputs of a unit).
namespace echofield::learn {

using operations::Nonlinearity;

struct ConvolutionOptions {
  int channels = 0;
  int kernel = 3;
  int stride = 1;
  int padding = (kernel - 1) / 2;
  int groups = 1;
  /// The adjoint of the convolution with these options that leads from `channels` to the input's.
  /// It has that convolution's weights, and gives stride (n − 1) + kernel − 2 padding pixels.
  bool transposed = false;
  bool bias = true;
  float gain = 1;
};
Node convolution(Network& network, const std::string& name, Node input,
                 const ConvolutionOptions& options);

/// The same values in another precision; `input` itself if it has that one. Every other layer's
/// output has the precision of its first input.
Node in_precision(Network& network, Node input, Precision precision);

/// A matrix of outputs × inputs and a bias, applied to each pixel. It works in fp32 only.
Node dense(Network& network, const std::string& name, Node input, int channels, float gain = 1,
           Nonlinearity then = Nonlinearity::none);

/// See Nonlinearity::gated.
Node activation(Network& network, Node input);

Node sum(Network& network, Node a, Node b);

/// FiLM (Perez et al. 2018). `controls` has one pixel a sample, twice the image's channels, and
/// fp32.
Node modulation(Network& network, Node image, Node controls,
                Nonlinearity then = Nonlinearity::none);

/// Adds `coarse`, which has half the rows and columns rounded up, to `fine`.
Node upsampled_sum(Network& network, Node fine, Node coarse);

}  // namespace echofield::learn
