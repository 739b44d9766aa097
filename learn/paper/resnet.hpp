#pragma once

#include <cstdint>

#include "learn/layers/batch_norm.hpp"

/// The model of "Scene-wide Acoustic Parameter Estimation". docs/paper.md describes it.
namespace echofield::learn::paper {

/// Of every image, in pixels. Seven halvings bring it to one.
inline constexpr int kSide = 128;
inline constexpr int kArea = kSide * kSide;

/// The paper's NoRir leaves out the last channel, the reference's spectrogram.
enum class Inputs { all, no_rir };
constexpr int channels_of(Inputs inputs) { return inputs == Inputs::all ? 5 : 4; }

/// The U-Net of residual blocks. Its output has kMapChannels, in fp32.
struct ResNet {
  explicit ResNet(Inputs inputs = Inputs::all, Precision precision = Precision::fp32);
  ResNet(const ResNet&) = delete;
  ResNet& operator=(const ResNet&) = delete;

  Inputs inputs() const {
    return image.channels == channels_of(Inputs::all) ? Inputs::all : Inputs::no_rir;
  }

  /// As PyTorch does by default: weights and biases uniform within 1 / √(a unit's weights),
  /// gains 1.
  void initialise(std::uint64_t seed);

  /// The parameters, then the running statistics.
  std::vector<NamedArray> to_host() const;
  /// Throws InputError unless they fit.
  void assign(const std::vector<NamedArray>& arrays);

  Regime regime;
  Network network;
  Node image;
  std::vector<Node> gated;  ///< the outputs of ReLU and dropout
};

}  // namespace echofield::learn::paper
