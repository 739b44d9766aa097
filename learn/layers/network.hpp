#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "learn/layers/layer.hpp"
#include "learn/layers/parameters.hpp"

namespace echofield::learn {

/// Names a tensor in a network: an input, or a layer's output.
struct Node {
  int index = 0;
  int channels = 0;
  Precision precision = Precision::fp32;
};

/// Layers in the order in which they run, with their tensors and parameters. The last layer gives
/// the output. Parameters and their gradients are always fp32. Samples, rows and columns may change
/// from one pass to the next.
class Network {
 public:
  enum class Gradient { unwanted, wanted };

  Node add_input(int channels, Gradient gradient = Gradient::unwanted);
  /// The layer's parameters are those added since the layer before it.
  Node add_layer(std::unique_ptr<Layer> layer, const std::vector<Node>& inputs, int channels,
                 Precision precision);
  /// Adds a `Kind(arguments...)`, whose output has the precision of its first input.
  template <class Kind, class... Arguments>
  Node add(const std::vector<Node>& inputs, int channels, Arguments&&... arguments) {
    return add_layer(std::make_unique<Kind>(arguments...), inputs, channels, inputs[0].precision);
  }

  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }
  Tensor& value(Node node) { return steps_[node.index].value; }
  /// After `backward`.
  const Tensor& gradient(Node node) const { return steps_[holders_[node.index]].gradient; }
  /// In the order in which they were added.
  std::vector<Shape> input_shapes() const;

  /// Runs on the values of the inputs.
  const Tensor& forward(Backend& backend);

  /// Takes its inputs in the order in which they were added. The output is called "output".
  Graph graph(const std::vector<Graph::End>& inputs) const;

  /// Where a loss puts its gradient between `forward` and `backward`; it has the output's shape.
  Tensor& output_gradient();

  /// Told, after each layer, that the parameters' gradients are final from this offset to the end.
  using Finished = std::function<void(std::size_t offset)>;
  void backward(Backend& backend, const Finished& finished = {});

 private:
  struct Step {
    std::unique_ptr<Layer> layer;  ///< none for an input
    std::vector<int> inputs;
    std::size_t first_parameter = 0;
    bool wants_gradient = true;
    Tensor value;
    Tensor gradient;
  };

  std::vector<const Tensor*> inputs_of(const Step& step) const;
  void backward_through(std::size_t index, Backend& backend);

  std::vector<Step> steps_;
  Parameters parameters_;
  std::size_t claimed_parameters_ = 0;
  int output_channels_ = 0;
  bool has_bf16_ = false;
  DeviceArray<Bf16> rounded_parameters_{"learn::rounded_parameters"};
  Tensor scratch_;
  std::vector<std::size_t> holders_;  ///< for each step, the one whose `gradient` is also its own
  std::vector<Tensor> addends_;  ///< gradients on their way to a tensor that several layers read
};

}  // namespace echofield::learn
