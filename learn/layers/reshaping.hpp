#pragma once

#include <string>

#include "learn/layers/network.hpp"

/// Layers that change an image's size or channels. See layers.hpp.
namespace echofield::learn {

/// The channels of `a`, then those of `b`.
Node concatenation(Network& network, Node a, Node b);

/// Two more channels: the row and the column, each from −1 to 1 (Liu et al. 2018, CoordConv).
Node with_ramps(Network& network, Node input);

/// One more pixel on every side, mirrored. The image must have at least 2 × 2.
Node reflection_padding(Network& network, Node input);

/// Doubles the rows and columns. It equals a transposed `convolution` of 4 × 4 and stride 2 with a
/// group for each channel, a shape on which back ends are slow.
Node depthwise_enlargement(Network& network, const std::string& name, Node input);

}  // namespace echofield::learn
