#pragma once

#include <cstdint>

#include "learn/layers/batch_norm.hpp"

/// The model of "Scene-wide Acoustic Parameter Estimation". docs/paper.md describes it.
namespace echofield::learn::paper {

/// Of every image, in pixels. Seven halvings bring it to one.
inline constexpr int kSide = 128;
inline constexpr int kArea = kSide * kSide;

/// Each is the number of its channels. The paper's NoRir leaves out the reference's spectrogram,
/// and its directional variant adds the pose.
enum class Inputs { no_rir = 4, all = 5, with_pose = 6 };
constexpr int channels_of(Inputs inputs) { return static_cast<int>(inputs); }

/// The U-Net of residual blocks. Its output has kMapChannels, in fp32.
struct ResNet {
  explicit ResNet(Inputs inputs = Inputs::all, Precision precision = Precision::fp32);
  ResNet(const ResNet&) = delete;
  ResNet& operator=(const ResNet&) = delete;

  Inputs inputs() const { return static_cast<Inputs>(image.channels); }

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
