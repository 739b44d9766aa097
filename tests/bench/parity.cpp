// Runs one case for parity.py, which describes the same network and reads these raw floats in
// order:
// - the parameters, the inputs, and the projection that serves as the loss;
// - for each of ten steps of Ranger21: the gated values; in the first, the output and the gradients
//   of parameters and inputs; then the new parameters;
// - the running statistics, and the output in inference.

#include <cstdio>
#include <stdexcept>

#include "learn/layers/layers.hpp"
#include "learn/layers/reshaping.hpp"
#include "learn/paper/resnet.hpp"
#include "learn/train/ranger21.hpp"
#include "tests/learn/support.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

constexpr int kBatch = 2;

void put(const std::vector<float>& values) {
  if (std::fwrite(values.data(), sizeof(float), values.size(), stdout) != values.size()) {
    throw std::runtime_error("cannot write");
  }
}

void put(const Parameters& parameters, const DeviceArray<float>& buffer) {
  const std::vector<float> flat = buffer.to_host();
  for (const Parameter& p : parameters.list()) put({&flat[p.offset], &flat[p.offset] + p.count()});
}

void run(Network& network, Regime& regime, const std::vector<Node>& inputs,
         const std::vector<Node>& gated, int rows, int columns, const Ranger21Options& options) {
  const auto backend = default_backend();
  Parameters& parameters = network.parameters();
  Random random(3);
  const auto forward = [&](std::uint32_t step) -> const Tensor& {
    regime.train(std::vector{kBatch * step, kBatch * step + 1}, kBatch);
    return network.forward(*backend);
  };
  put(parameters, parameters.values);
  for (const Node& input : inputs) {
    const Shape shape{kBatch, rows, columns, input.channels};
    network.value(input).assign(shape, test::noise(shape.size(), random));
    put(network.value(input).to_host());
  }
  const Tensor& output = forward(0);
  const std::vector<float> projection = test::noise(output.shape().size(), random);
  const auto backward = [&] {
    network.output_gradient().assign(output.shape(), projection);
    network.backward(*backend);
  };
  put(projection);

  Ranger21 optimiser(parameters, options);
  DeviceArray<float> squared_norm("parity::squared_norm", 1);
  for (std::uint32_t step = 0; step < 10; ++step) {
    if (step > 0) forward(step);
    for (const Node& node : gated) put(network.value(node).to_host());
    backward();
    if (step == 0) {
      put(output.to_host());
      put(parameters, parameters.gradients);
      for (const Node& input : inputs) put(network.gradient(input).to_host());
    }
    if (parameters.size() > 0) {
      optimiser.advance(1e-3);
      optimiser.apply(squared_norm.data());
    }
    put(parameters, parameters.values);
  }
  put(regime.statistics, regime.statistics.values);
  regime.infer();
  put(network.forward(*backend).to_host());
}

void run_layer(const std::string& name) {
  Regime regime;
  Network network;
  std::vector<Node> inputs, gated;
  Ranger21Options options;
  const auto input = [&] {
    return inputs.emplace_back(network.add_input(16, Network::Gradient::wanted));
  };
  const Node x = input();
  if (name == "convolution") {
    convolution(network, "a", x, {.channels = 5});
  } else if (name == "pointwise") {
    convolution(network, "a", x, {.channels = 24, .kernel = 1});
  } else if (name == "halving") {
    convolution(network, "a", reflection_padding(network, x),
                {.channels = 16, .kernel = 4, .stride = 2, .padding = 0, .groups = 2});
  } else if (name == "transposed") {
    convolution(network, "a", x, {.channels = 8, .groups = 4, .transposed = true});
  } else if (name == "enlargement") {
    depthwise_enlargement(network, "a", x);
  } else if (name == "batch_norm") {
    batch_norm(network, regime, "a", x, {.addend = input()});
  } else if (name == "relu_dropout") {
    gated.push_back(batch_norm(network, regime, "a", x, {.rectify = true, .dropout = true}));
  } else if (name == "concatenation") {
    concatenation(network, x, input());
  } else if (name == "ramps") {
    with_ramps(network, x);
  } else if (name == "strong_decay") {
    convolution(network, "a", x, {.channels = 8, .bias = false});
    options.weight_decay = options.norm_loss = 5;
  } else {
    throw std::runtime_error("there is no case " + name);
  }
  Random random(1);
  Parameters& parameters = network.parameters();
  parameters.values.assign(test::noise(static_cast<std::int64_t>(parameters.size()), random));
  regime.reset_statistics();
  run(network, regime, inputs, gated, 10, 14, options);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: bench_parity CASE > FILE");
    if (argv[1] == std::string("network")) {
      paper::ResNet net;
      net.initialise(1);
      run(net.network, net.regime, {net.image}, net.gated, paper::kSide, paper::kSide, {});
    } else {
      run_layer(argv[1]);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_parity: %s\n", error.what());
    return 1;
  }
}
