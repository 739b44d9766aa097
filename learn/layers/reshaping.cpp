#include "learn/layers/reshaping.hpp"

#include <stdexcept>

#include "learn/tensor/operations.hpp"
#include "learn/tensor/reshaping.hpp"

namespace echofield::learn {
namespace {

using operations::kTaps;

class Concatenation final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Shape a = pass.inputs[0]->shape();
    const Shape b = pass.inputs[1]->shape();
    if (a != b.with_channels(a.channels)) throw std::logic_error("a concatenation got two sizes");
    y.reshape(a.with_channels(a.channels + b.channels), pass.inputs[0]->precision());
    operations::copy_channels(*pass.inputs[0], 0, a.channels, y, 0);
    operations::copy_channels(*pass.inputs[1], 0, b.channels, y, a.channels);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    const int first = pass.inputs[0]->shape().channels;
    if (dx[0]) operations::copy_channels(dy, 0, first, *dx[0], 0);
    if (dx[1]) operations::copy_channels(dy, first, dy.shape().channels - first, *dx[1], 0);
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    return graph.apply("Concat", x, {{"axis", 1}});
  }
};

class Ramps final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    y.reshape(x.shape().with_channels(x.shape().channels + 2), x.precision());
    operations::copy_channels(x, 0, x.shape().channels, y, 0);
    operations::write_ramps(y);
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    if (dx[0]) operations::copy_channels(dy, 0, dx[0]->shape().channels, *dx[0], 0);
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    const std::string one = graph.number(1);
    const std::string ones =
        graph.apply("Expand", {one, graph.apply("Shape", {graph.channels_of(x[0], 0, 1)})});
    Names parts = x;
    for (const int axis : {2, 3}) {
      const std::string place = graph.apply(
          "CumSum", {ones, graph.apply("Squeeze", {graph.list({axis})})}, {{"exclusive", 1}});
      const std::string share = graph.apply("Div", {place, graph.apply("ReduceMax", {place})});
      parts.push_back(graph.apply("Sub", {graph.apply("Add", {share, share}), one}));
    }
    return graph.apply("Concat", parts, {{"axis", 1}});
  }
};

class ReflectionPadding final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Shape x = pass.inputs[0]->shape();
    if (x.rows < 2 || x.columns < 2) throw std::logic_error("an image is too small to mirror");
    y.reshape({x.samples, x.rows + 2, x.columns + 2, x.channels}, pass.inputs[0]->precision());
    operations::reflect(*pass.inputs[0], y);
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    if (dx[0]) operations::reflect_gradient(dy, *dx[0]);
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    return graph.apply("Pad", {x[0], graph.list({0, 0, 1, 1, 0, 0, 1, 1})}, {{"mode", "reflect"}});
  }
};

class Enlargement final : public Layer {
 public:
  Enlargement(int channels, std::size_t weights, std::size_t bias)
      : channels_(channels), weights_(weights), bias_(bias) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    const Shape s = x.shape();
    y.reshape({s.samples, 2 * s.rows, 2 * s.columns, channels_}, x.precision());
    operations::enlarge(x, taps(pass), pass.parameters + bias_, y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    if (dx[0]) operations::enlarge_gradient(dy, taps(pass), *dx[0]);
    operations::bias_gradient(dy, pass.scratch, pass.gradients + bias_);
    operations::enlarge_tap_gradient(*pass.inputs[0], dy, pass.scratch, taps_.data());
    operations::transpose(kTaps, channels_, taps_.data(), pass.gradients + weights_);
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    return graph.apply("ConvTranspose", {x[0], graph.parameter(weights_), graph.parameter(bias_)},
                       {{"strides", Graph::Integers(2, 2)},
                        {"pads", Graph::Integers(4, 1)},
                        {"group", channels_}});
  }

 private:
  const float* taps(const Pass& pass) const {
    taps_.reshape({1, 1, kTaps, channels_});
    operations::transpose(channels_, kTaps, pass.parameters + weights_, taps_.data());
    return taps_.data();
  }

  int channels_;
  std::size_t weights_, bias_;
  mutable Tensor taps_;  ///< or their gradient
};

}  // namespace

Node concatenation(Network& network, Node a, Node b) {
  return network.add<Concatenation>({a, b}, a.channels + b.channels);
}

Node with_ramps(Network& network, Node input) {
  return network.add<Ramps>({input}, input.channels + 2);
}

Node reflection_padding(Network& network, Node input) {
  return network.add<ReflectionPadding>({input}, input.channels);
}

Node depthwise_enlargement(Network& network, const std::string& name, Node input) {
  const int channels = input.channels;
  Parameters& parameters = network.parameters();
  const std::size_t weights = parameters.add({name + ".weight", {channels, 4, 4, 1}, 0.5F, true});
  const std::size_t bias = parameters.add({name + ".bias", {channels}});
  return network.add<Enlargement>({input}, channels, channels, weights, bias);
}

}  // namespace echofield::learn
