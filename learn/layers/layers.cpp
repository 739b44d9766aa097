#include "learn/layers/layers.hpp"

#include <cmath>
#include <optional>
#include <stdexcept>

#include "sim/core/portable.hpp"

namespace echofield::learn {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

std::string add_nonlinearity(Graph& graph, Nonlinearity kind, const std::string& x) {
  if (kind == Nonlinearity::none) return x;
  const auto isru = [&] {
    const std::string square = graph.apply("Mul", {x, x});
    return graph.apply("Div",
                       {x, graph.apply("Sqrt", {graph.apply("Add", {graph.number(1), square})})});
  };
  if (kind == Nonlinearity::isru) return isru();
  const std::string gate = graph.apply("Add", {graph.number(1), isru()});
  return graph.apply("Mul", {graph.apply("Mul", {x, graph.number(0.5F)}), gate});
}

/// For kernels that always write a gradient: `wanted`, or else `spare` shaped like `value`.
Tensor& wanted_or_spare(Tensor* wanted, Tensor& spare, const Tensor& value) {
  if (wanted) return *wanted;
  spare.reshape_like(value);
  return spare;
}

class Conversion final : public Layer {
 public:
  explicit Conversion(Precision precision) : precision_(precision) {}

  void forward(const Pass& pass, Tensor& y) const override {
    y.reshape(pass.inputs[0]->shape(), precision_);
    operations::copy(*pass.inputs[0], y);
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    if (dx[0]) operations::copy(dy, *dx[0]);
  }

  std::string add_to(Graph& /*graph*/, const Names& x) const override { return x[0]; }

 private:
  Precision precision_;
};

class Convolution final : public Layer {
 public:
  Convolution(const ConvolutionOptions& options, int input_channels, std::size_t weights,
              std::optional<std::size_t> bias)
      : options_(options), input_channels_(input_channels), weights_(weights), bias_(bias) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    require(x.shape().channels == input_channels_, "a convolution got other channels");
    const ConvolutionProblem p = problem(x);
    if (options_.transposed) {
      y.reshape(p.input, p.precision);
      pass.backend.data_gradient(p, x.bytes(), weights(pass), y.bytes());
    } else {
      y.reshape(p.output(), p.precision);
      pass.backend.convolve(p, x.bytes(), weights(pass), y.bytes());
    }
    if (bias_) operations::add_bias(pass.parameters + *bias_, y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    const Tensor& x = *pass.inputs[0];
    const ConvolutionProblem p = problem(x);
    if (bias_) operations::bias_gradient(dy, pass.scratch, pass.gradients + *bias_);
    if (options_.transposed) {
      weight_gradient(pass, p, dy, x);
      if (dx[0]) pass.backend.convolve(p, dy.bytes(), weights(pass), dx[0]->bytes());
    } else {
      weight_gradient(pass, p, x, dy);
      if (dx[0]) pass.backend.data_gradient(p, dy.bytes(), weights(pass), dx[0]->bytes());
    }
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    Names operands{x[0], graph.parameter(weights_)};
    if (bias_) operands.push_back(graph.parameter(*bias_));
    return graph.apply(options_.transposed ? "ConvTranspose" : "Conv", operands,
                       {{"strides", Graph::Integers(2, options_.stride)},
                        {"pads", Graph::Integers(4, options_.padding)},
                        {"group", options_.groups}});
  }

 private:
  ConvolutionProblem problem(const Tensor& input) const {
    const ConvolutionOptions& o = options_;
    const Shape x = input.shape();
    const Precision precision = input.precision();
    if (!o.transposed) return {x, o.channels, o.kernel, o.stride, o.padding, o.groups, precision};
    const auto side = [&](int size) { return o.stride * (size - 1) + o.kernel - 2 * o.padding; };
    const Shape y{x.samples, side(x.rows), side(x.columns), o.channels};
    return {y, x.channels, o.kernel, o.stride, o.padding, o.groups, precision};
  }

  const void* weights(const Pass& pass) const {
    if (pass.inputs[0]->precision() == Precision::bf16) return pass.rounded_parameters + weights_;
    return pass.parameters + weights_;
  }

  void weight_gradient(const Pass& pass, const ConvolutionProblem& p, const Tensor& input,
                       const Tensor& output_gradient) const {
    float* gradient = pass.gradients + weights_;
    if (p.precision == Precision::fp32) {
      return pass.backend.weight_gradient(p, input.bytes(), output_gradient.bytes(), gradient);
    }
    pass.scratch.reshape({1, 1, 1, static_cast<int>(p.weight_count())}, p.precision);
    pass.backend.weight_gradient(p, input.bytes(), output_gradient.bytes(), pass.scratch.bytes());
    operations::convert(p.weight_count(), pass.scratch.data<Bf16>(), gradient);
  }

  ConvolutionOptions options_;
  int input_channels_;
  std::size_t weights_;
  std::optional<std::size_t> bias_;
};

class Dense final : public Layer {
 public:
  Dense(int inputs, int outputs, std::size_t weights, std::size_t bias, Nonlinearity then)
      : inputs_(inputs), outputs_(outputs), weights_(weights), bias_(bias), then_(then) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    require(x.shape().channels == inputs_, "a dense layer got other channels");
    y.reshape(x.shape().with_channels(outputs_));
    product_.reshape_like(y);
    pass.backend.multiply({static_cast<int>(x.shape().pixels()), outputs_, inputs_, false, true},
                          x.data(), pass.parameters + weights_, product_.data());
    operations::activate_biased(then_, product_, pass.parameters + bias_, y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    const Tensor& x = *pass.inputs[0];
    const int pixels = static_cast<int>(x.shape().pixels());
    product_gradient_.reshape_like(product_);
    operations::activate_biased_gradient(then_, product_, pass.parameters + bias_, dy, pass.scratch,
                                         product_gradient_, pass.gradients + bias_);
    pass.backend.multiply({outputs_, inputs_, pixels, true, false}, product_gradient_.data(),
                          x.data(), pass.gradients + weights_);
    if (dx[0]) {
      pass.backend.multiply({pixels, inputs_, outputs_}, product_gradient_.data(),
                            pass.parameters + weights_, dx[0]->data());
    }
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    return add_nonlinearity(
        graph, then_,
        graph.apply("Conv", {x[0], graph.parameter(weights_), graph.parameter(bias_)}));
  }

 private:
  int inputs_, outputs_;
  std::size_t weights_, bias_;
  Nonlinearity then_;
  mutable Tensor product_, product_gradient_;  ///< of the last pass
};

class Activation final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    y.reshape_like(*pass.inputs[0]);
    operations::activate(Nonlinearity::gated, *pass.inputs[0], y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    if (dx[0]) operations::activate_gradient(Nonlinearity::gated, *pass.inputs[0], dy, *dx[0]);
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    return add_nonlinearity(graph, Nonlinearity::gated, x[0]);
  }
};

class Sum final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    require(pass.inputs[0]->shape() == pass.inputs[1]->shape(), "a sum got two shapes");
    y.reshape_like(*pass.inputs[0]);
    operations::add(*pass.inputs[0], *pass.inputs[1], y);
  }

  void backward(const Pass& /*pass*/, const Tensor& /*dy*/, Gradients /*dx*/) const override {}
  bool passes_gradient_to(std::size_t /*input*/) const override { return true; }

  std::string add_to(Graph& graph, const Names& x) const override { return graph.apply("Add", x); }
};

class Modulation final : public Layer {
 public:
  Modulation(int channels, Nonlinearity then) : channels_(channels), then_(then) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Shape shape = pass.inputs[0]->shape();
    require(pass.inputs[1]->shape() == Shape{shape.samples, 1, 1, 2 * shape.channels},
            "the controls do not fit the image");
    y.reshape_like(*pass.inputs[0]);
    operations::modulate(then_, *pass.inputs[0], pass.inputs[1]->data(), y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    Tensor spare_image;
    Tensor spare_controls;
    const Tensor& x = *pass.inputs[0];
    const Tensor& controls = *pass.inputs[1];
    operations::modulate_gradient(then_, x, controls.data(), dy, pass.scratch,
                                  wanted_or_spare(dx[0], spare_image, x),
                                  wanted_or_spare(dx[1], spare_controls, controls).data());
  }

  std::string add_to(Graph& graph, const Names& x) const override {
    const std::string gain =
        graph.apply("Add", {graph.number(1), graph.channels_of(x[1], 0, channels_)});
    const std::string modulated = graph.apply(
        "Add",
        {graph.apply("Mul", {x[0], gain}), graph.channels_of(x[1], channels_, 2 * channels_)});
    return add_nonlinearity(graph, then_, modulated);
  }

 private:
  int channels_;
  Nonlinearity then_;
};

class UpsampledSum final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Shape fine = pass.inputs[0]->shape();
    const Shape coarse{fine.samples, divide_up(fine.rows, 2), divide_up(fine.columns, 2),
                       fine.channels};
    require(pass.inputs[1]->shape() == coarse, "the coarse image is not half of the fine one");
    y.reshape_like(*pass.inputs[0]);
    operations::add_upsampled(*pass.inputs[0], *pass.inputs[1], y);
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    if (dx[1]) operations::upsample_gradient(dy, *dx[1]);
  }
  bool passes_gradient_to(std::size_t input) const override { return input == 0; }

  std::string add_to(Graph& graph, const Names& x) const override {
    const std::string doubled = graph.apply("Resize", {x[1], "", graph.constant({4}, {1, 1, 2, 2})},
                                            {{"mode", "nearest"},
                                             {"coordinate_transformation_mode", "asymmetric"},
                                             {"nearest_mode", "floor"}});
    return graph.apply("Add", {x[0], graph.apply("Slice", {doubled, graph.list({0, 0, 0, 0}),
                                                           graph.apply("Shape", {x[0]})})});
  }
};

std::size_t add_weights(Network& network, const std::string& name, std::vector<int> sizes,
                        float gain, int unit_inputs) {
  const float deviation = gain / std::sqrt(static_cast<float>(unit_inputs));
  return network.parameters().add({name + ".weight", std::move(sizes), deviation, true});
}

std::size_t add_bias(Network& network, const std::string& name, int channels) {
  return network.parameters().add({name + ".bias", {channels}});
}

}  // namespace

Node convolution(Network& network, const std::string& name, Node input,
                 const ConvolutionOptions& options) {
  const ConvolutionOptions& o = options;
  require(input.channels % o.groups == 0 && o.channels % o.groups == 0,
          "the groups do not divide the channels");
  const int from = o.transposed ? o.channels : input.channels;
  const int to = o.transposed ? input.channels : o.channels;
  const int taps = o.transposed ? divide_up(o.kernel, o.stride) : o.kernel;
  const std::size_t weights = add_weights(network, name, {to, o.kernel, o.kernel, from / o.groups},
                                          o.gain, taps * taps * input.channels / o.groups);
  std::optional<std::size_t> bias;
  if (o.bias) bias = add_bias(network, name, o.channels);
  return network.add<Convolution>({input}, o.channels, o, input.channels, weights, bias);
}

Node in_precision(Network& network, Node input, Precision precision) {
  precision = stored_as(precision);
  if (input.precision == precision) return input;
  return network.add_layer(std::make_unique<Conversion>(precision), {input}, input.channels,
                           precision);
}

Node dense(Network& network, const std::string& name, Node input, int channels, float gain,
           Nonlinearity then) {
  const std::size_t weights =
      add_weights(network, name, {channels, input.channels}, gain, input.channels);
  const std::size_t bias = add_bias(network, name, channels);
  return network.add<Dense>({input}, channels, input.channels, channels, weights, bias, then);
}

Node activation(Network& network, Node input) {
  return network.add<Activation>({input}, input.channels);
}

Node sum(Network& network, Node a, Node b) { return network.add<Sum>({a, b}, a.channels); }

Node modulation(Network& network, Node image, Node controls, Nonlinearity then) {
  return network.add<Modulation>({image, controls}, image.channels, image.channels, then);
}

Node upsampled_sum(Network& network, Node fine, Node coarse) {
  return network.add<UpsampledSum>({fine, coarse}, fine.channels);
}

}  // namespace echofield::learn
