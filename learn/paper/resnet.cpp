#include "learn/paper/resnet.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "learn/heatmap/heatmap.hpp"
#include "learn/layers/layers.hpp"
#include "learn/layers/reshaping.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn::paper {
namespace {

struct Stage {
  int channels, groups;
};
/// The encoder's groups are those of its halvings, and the decoder's those of its 3 × 3 kernels.
constexpr std::array<Stage, 7> kEncoder{
    {{16, 1}, {32, 1}, {64, 1}, {128, 1}, {256, 2}, {512, 4}, {512, 4}}};
constexpr std::array<Stage, 7> kDecoder{
    {{512, 4}, {256, 4}, {128, 2}, {64, 1}, {32, 1}, {16, 1}, {kMapChannels, 1}}};

/// `seen` is `input` as the first 3 × 3 convolution gets it.
Node block(ResNet& net, const std::string& name, Node input, Node seen, Stage stage,
           bool transposed) {
  Network& network = net.network;
  const auto convolve = [&](const std::string& part, Node x, int channels) {
    return convolution(
        network, part, x,
        {.channels = channels, .groups = stage.groups, .transposed = transposed, .bias = false});
  };
  const Node shortcut =
      convolution(network, name + ".shortcut", input, {.channels = stage.channels, .kernel = 1});
  Node x = convolve(name + ".first", seen, input.channels);
  x = batch_norm(network, net.regime, name + ".first", x, {.rectify = true, .dropout = true});
  net.gated.push_back(x);
  x = convolve(name + ".second", x, stage.channels);
  return batch_norm(network, net.regime, name + ".second", x, {.addend = shortcut});
}

}  // namespace

ResNet::ResNet(Inputs inputs, Precision precision) : image(network.add_input(channels_of(inputs))) {
  std::vector<Node> skips;
  Node x = image;
  for (const Stage& stage : kEncoder) {
    const std::string level = std::to_string(skips.size());
    const Node seen = skips.empty() ? with_ramps(network, x) : x;
    // The first block stays in fp32: it has too few channels to gain from bf16.
    x = in_precision(network, block(*this, "encoder" + level, x, seen, {stage.channels, 1}, false),
                     precision);
    skips.push_back(x);
    x = convolution(
        network, "down" + level, reflection_padding(network, x),
        {.channels = x.channels, .kernel = 4, .stride = 2, .padding = 0, .groups = stage.groups});
  }
  for (const Stage& stage : kDecoder) {
    const std::string level = std::to_string(skips.size() - 1);
    x = concatenation(network, depthwise_enlargement(network, "up" + level, x), skips.back());
    skips.pop_back();
    x = block(*this, "decoder" + level, x, x, stage, true);
  }
  in_precision(network, x, Precision::fp32);
}

void ResNet::initialise(std::uint64_t seed) {
  Parameters& parameters = network.parameters();
  std::vector<float> flat(parameters.size());
  double bound = 0;  // a bias follows its weights, and shares theirs
  for (const Parameter& p : parameters.list()) {
    const auto values = std::span(flat).subspan(p.offset, p.count());
    if (p.name.ends_with(".weight")) bound = std::sqrt(p.sizes[0] / static_cast<double>(p.count()));
    if (p.name.ends_with(".gain")) {
      std::ranges::fill(values, 1.0F);
    } else if (!p.name.ends_with(".shift")) {
      Random random = Random(seed).stream(p.offset);
      for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
    }
  }
  parameters.values.assign(flat);
  regime.reset_statistics();
}

std::vector<NamedArray> ResNet::to_host() const {
  std::vector<NamedArray> arrays = network.parameters().to_host();
  std::ranges::move(regime.statistics.to_host(), std::back_inserter(arrays));
  return arrays;
}

void ResNet::assign(const std::vector<NamedArray>& arrays) {
  network.parameters().assign(arrays);
  regime.statistics.assign(arrays);
}

}  // namespace echofield::learn::paper
