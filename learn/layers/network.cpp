#include "learn/layers/network.hpp"

#include <stdexcept>

#include "learn/tensor/operations.hpp"

namespace echofield::learn {

Node Network::add_input(int channels, Gradient gradient) {
  steps_.emplace_back().wants_gradient = gradient == Gradient::wanted;
  return {static_cast<int>(steps_.size()) - 1, channels};
}

Node Network::add_layer(std::unique_ptr<Layer> layer, const std::vector<Node>& inputs, int channels,
                        Precision precision) {
  Step& step = steps_.emplace_back();
  step.layer = std::move(layer);
  step.wants_gradient = parameters_.size() > claimed_parameters_;
  for (const Node& input : inputs) {
    step.inputs.push_back(input.index);
    step.wants_gradient = step.wants_gradient || steps_[input.index].wants_gradient;
  }
  output_channels_ = channels;
  has_bf16_ = has_bf16_ || precision == Precision::bf16;
  step.first_parameter = claimed_parameters_;
  claimed_parameters_ = parameters_.size();
  if (addends_.size() < inputs.size()) addends_.resize(inputs.size());
  return {static_cast<int>(steps_.size()) - 1, channels, precision};
}

std::vector<const Tensor*> Network::inputs_of(const Step& step) const {
  std::vector<const Tensor*> tensors;
  tensors.reserve(step.inputs.size());
  for (const int input : step.inputs) tensors.push_back(&steps_[input].value);
  return tensors;
}

const Tensor& Network::forward(Backend& backend) {
  if (parameters_.values.size() != parameters_.size()) {
    throw std::logic_error("the network's parameters have no values");
  }
  if (has_bf16_) {
    rounded_parameters_.resize(parameters_.size());
    operations::convert(static_cast<std::int64_t>(parameters_.size()), parameters_.values.data(),
                        rounded_parameters_.data());
  }
  for (Step& step : steps_) {
    if (!step.layer) continue;
    const auto inputs = inputs_of(step);
    step.layer->forward(
        {backend, parameters_.values.data(), rounded_parameters_.data(), nullptr, scratch_, inputs},
        step.value);
  }
  return steps_.back().value;
}

Graph Network::graph(const std::vector<Graph::End>& inputs) const {
  Graph graph{inputs, {"output", output_channels_}, {}, {}, {}, {}};
  for (NamedArray& array : parameters_.to_host())
    graph.parameters.emplace(parameters_.list()[graph.parameters.size()].offset, std::move(array));
  Names names;
  auto input = inputs.begin();
  for (const Step& step : steps_) {
    Names operands;
    for (const int index : step.inputs) operands.push_back(names[index]);
    names.push_back(step.layer ? step.layer->add_to(graph, operands) : (input++)->name);
  }
  graph.operators.push_back({"Identity", {names.back()}, {}, graph.output.name});
  return graph;
}

Tensor& Network::output_gradient() {
  steps_.back().gradient.reshape_like(steps_.back().value);
  return steps_.back().gradient;
}

void Network::backward(Backend& backend, const Finished& finished) {
  parameters_.gradients.resize(parameters_.size());
  std::vector<bool> reached(steps_.size());
  reached.back() = true;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    const Step& step = steps_[index];
    if (!step.layer || !step.wants_gradient) continue;
    if (!reached[index]) throw std::logic_error("a layer does not lead to the network's output");

    std::vector<Tensor*> targets(step.inputs.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      Step& input = steps_[step.inputs[i]];
      if (!input.wants_gradient) continue;
      targets[i] = reached[step.inputs[i]] ? &addends_[i] : &input.gradient;
      targets[i]->reshape_like(input.value);
      reached[step.inputs[i]] = true;
    }
    const auto inputs = inputs_of(step);
    step.layer->backward({backend, parameters_.values.data(), rounded_parameters_.data(),
                          parameters_.gradients.data(), scratch_, inputs},
                         step.gradient, targets);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (targets[i] != &addends_[i]) continue;
      Tensor& sum = steps_[step.inputs[i]].gradient;
      operations::add(sum, addends_[i], sum);
    }
    if (finished) finished(step.first_parameter);
  }
}

}  // namespace echofield::learn
