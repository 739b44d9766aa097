#include "learn/layers/network.hpp"

#include <stdexcept>

#include "learn/tensor/operations.hpp"

namespace echofield::learn {
namespace {

/// In the place of a holder, until a gradient has reached the step.
constexpr std::size_t kUnreached = SIZE_MAX;

}  // namespace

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

std::vector<Shape> Network::input_shapes() const {
  std::vector<Shape> shapes;
  for (const Step& step : steps_) {
    if (!step.layer) shapes.push_back(step.value.shape());
  }
  return shapes;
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

void Network::backward_through(std::size_t index, Backend& backend) {
  const Step& step = steps_[index];
  const Tensor& output_gradient = steps_[holders_[index]].gradient;
  std::vector<Tensor*> targets(step.inputs.size());
  std::vector<const Tensor*> addends(step.inputs.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    Step& input = steps_[step.inputs[i]];
    if (!input.wants_gradient) continue;
    std::size_t& holder = holders_[step.inputs[i]];
    const bool passes = step.layer->passes_gradient_to(i);
    if (!passes) {
      targets[i] = holder == kUnreached ? &input.gradient : &addends_[i];
      targets[i]->reshape_like(input.value);
    }
    if (holder == kUnreached) {
      holder = passes ? holders_[index] : step.inputs[i];
    } else {
      addends[i] = passes ? &output_gradient : targets[i];
    }
  }
  const auto inputs = inputs_of(step);
  step.layer->backward({backend, parameters_.values.data(), rounded_parameters_.data(),
                        parameters_.gradients.data(), scratch_, inputs},
                       output_gradient, targets);
  for (std::size_t i = 0; i < addends.size(); ++i) {
    if (addends[i] == nullptr) continue;
    Step& input = steps_[step.inputs[i]];
    std::size_t& holder = holders_[step.inputs[i]];
    input.gradient.reshape_like(input.value);
    operations::add(steps_[holder].gradient, *addends[i], input.gradient);
    holder = step.inputs[i];
  }
}

void Network::backward(Backend& backend, const Finished& finished) {
  parameters_.gradients.resize(parameters_.size());
  holders_.assign(steps_.size(), kUnreached);
  holders_.back() = steps_.size() - 1;
  for (std::size_t index = steps_.size(); index-- > 0;) {
    const Step& step = steps_[index];
    if (!step.layer || !step.wants_gradient) continue;
    if (holders_[index] == kUnreached)
      throw std::logic_error("a layer does not lead to the network's output");
    backward_through(index, backend);
    if (finished) finished(step.first_parameter);
  }
}

}  // namespace echofield::learn
