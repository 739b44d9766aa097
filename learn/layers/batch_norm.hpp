#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "learn/layers/network.hpp"

namespace echofield::learn {

/// What a network's batch normalisations share. It must outlive them, and stay where it is.
struct Regime {
  /// NAME.mean and NAME.variance of every layer, as running averages. Each pass in training moves
  /// them a tenth of the way to its batch's.
  Parameters statistics;
  /// Sums the start of an array over the ranks, so that moments are those of the global batch.
  /// Every rank must then have a sample. Empty for a lone rank.
  std::function<void(DeviceArray<float>& values, std::size_t count)> sum_over_ranks;

  /// Means of 0 and variances of 1.
  void reset_statistics();
  /// Passes use their batch's moments, and drop values by a key for each of this rank's samples.
  void train(std::span<const std::uint32_t> keys, int global_batch);
  /// Passes use the running averages, drop nothing, and have no gradient.
  void infer() { batch = 0; }

  int batch = 0;
  DeviceArray<std::uint32_t> dropout_keys{"learn::dropout_keys"};
};

struct BatchNormOptions {
  bool rectify = false;             ///< then ReLU
  bool dropout = false;             ///< after ReLU, of half of the values
  std::optional<Node> addend = {};  ///< added last
};

/// Batch normalisation (Ioffe and Szegedy 2015) and what follows it, in one sweep over the image.
/// It has NAME.gain and NAME.shift. It also holds NAME.bias for the convolution before it: a
/// batch's mean cancels that bias, so it costs no sweep, and its gradient is exactly zero.
Node batch_norm(Network& network, Regime& regime, const std::string& name, Node input,
                const BatchNormOptions& options = {});

}  // namespace echofield::learn
