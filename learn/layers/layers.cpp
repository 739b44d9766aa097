#include "learn/layers/layers.hpp"

#include <cmath>
#include <optional>
#include <stdexcept>

#include "learn/tensor/operations.hpp"
#include "sim/core/portable.hpp"

namespace echofield::learn {
namespace {

using Gradients = std::span<Tensor* const>;

void require(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

void pass_on(const Tensor& gradient, Tensor* target) {
  if (target)
    device::copy(target->data(), gradient.data(), gradient.shape().size() * sizeof(float));
}

/// For kernels that always write a gradient: `wanted`, or else `spare` in the same shape.
float* wanted_or_spare(Tensor* wanted, Tensor& spare, Shape shape) {
  if (wanted) return wanted->data();
  spare.reshape(shape);
  return spare.data();
}

class Convolution final : public Layer {
 public:
  Convolution(const ConvolutionOptions& options, int input_channels, std::size_t weights,
              std::optional<std::size_t> bias)
      : options_(options), input_channels_(input_channels), weights_(weights), bias_(bias) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    require(x.shape().channels == input_channels_, "a convolution got other channels");
    const ConvolutionProblem p = problem(x.shape());
    const float* weights = pass.parameters + weights_;
    if (options_.transposed) {
      y.reshape(p.input);
      pass.backend.data_gradient(p, x.data(), weights, y.data());
    } else {
      y.reshape(p.output());
      pass.backend.convolve(p, x.data(), weights, y.data());
    }
    if (bias_) operations::add_bias(y.shape(), pass.parameters + *bias_, y.data());
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    const Tensor& x = *pass.inputs[0];
    const ConvolutionProblem p = problem(x.shape());
    const float* weights = pass.parameters + weights_;
    if (bias_) {
      operations::bias_gradient(dy.shape(), dy.data(), pass.scratch, pass.gradients + *bias_);
    }
    if (options_.transposed) {
      pass.backend.weight_gradient(p, dy.data(), x.data(), pass.gradients + weights_);
      if (dx[0]) pass.backend.convolve(p, dy.data(), weights, dx[0]->data());
    } else {
      pass.backend.weight_gradient(p, x.data(), dy.data(), pass.gradients + weights_);
      if (dx[0]) pass.backend.data_gradient(p, dy.data(), weights, dx[0]->data());
    }
  }

 private:
  ConvolutionProblem problem(Shape x) const {
    const ConvolutionOptions& o = options_;
    if (!o.transposed) return {x, o.channels, o.kernel, o.stride, o.padding, o.groups};
    const auto side = [&](int size) { return o.stride * (size - 1) + o.kernel - 2 * o.padding; };
    const Shape y{x.samples, side(x.rows), side(x.columns), o.channels};
    return {y, x.channels, o.kernel, o.stride, o.padding, o.groups};
  }

  ConvolutionOptions options_;
  int input_channels_;
  std::size_t weights_;
  std::optional<std::size_t> bias_;
};

class Dense final : public Layer {
 public:
  Dense(int inputs, int outputs, std::size_t weights, std::size_t bias)
      : inputs_(inputs), outputs_(outputs), weights_(weights), bias_(bias) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    require(x.shape().channels == inputs_, "a dense layer got other channels");
    y.reshape(x.shape().with_channels(outputs_));
    pass.backend.multiply({static_cast<int>(x.shape().pixels()), outputs_, inputs_, false, true},
                          x.data(), pass.parameters + weights_, y.data());
    operations::add_bias(y.shape(), pass.parameters + bias_, y.data());
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    const Tensor& x = *pass.inputs[0];
    const int pixels = static_cast<int>(x.shape().pixels());
    operations::bias_gradient(dy.shape(), dy.data(), pass.scratch, pass.gradients + bias_);
    pass.backend.multiply({outputs_, inputs_, pixels, true, false}, dy.data(), x.data(),
                          pass.gradients + weights_);
    if (dx[0]) {
      pass.backend.multiply({pixels, inputs_, outputs_}, dy.data(), pass.parameters + weights_,
                            dx[0]->data());
    }
  }

 private:
  int inputs_, outputs_;
  std::size_t weights_, bias_;
};

class Activation final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    y.reshape(pass.inputs[0]->shape());
    operations::activate(y.shape().size(), pass.inputs[0]->data(), y.data());
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    if (!dx[0]) return;
    operations::activate_gradient(dy.shape().size(), pass.inputs[0]->data(), dy.data(),
                                  dx[0]->data());
  }
};

class Sum final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    require(pass.inputs[0]->shape() == pass.inputs[1]->shape(), "a sum got two shapes");
    y.reshape(pass.inputs[0]->shape());
    operations::add(y.shape().size(), pass.inputs[0]->data(), pass.inputs[1]->data(), y.data());
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    pass_on(dy, dx[0]);
    pass_on(dy, dx[1]);
  }
};

class Modulation final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Shape shape = pass.inputs[0]->shape();
    require(pass.inputs[1]->shape() == Shape{shape.samples, 1, 1, 2 * shape.channels},
            "the controls do not fit the image");
    y.reshape(shape);
    operations::modulate(shape, pass.inputs[0]->data(), pass.inputs[1]->data(), y.data());
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    Tensor spare_image;
    Tensor spare_controls;
    operations::modulate_gradient(dy.shape(), pass.inputs[0]->data(), pass.inputs[1]->data(),
                                  dy.data(), pass.scratch,
                                  wanted_or_spare(dx[0], spare_image, dy.shape()),
                                  wanted_or_spare(dx[1], spare_controls, pass.inputs[1]->shape()));
  }
};

class UpsampledSum final : public Layer {
 public:
  void forward(const Pass& pass, Tensor& y) const override {
    const Shape fine = pass.inputs[0]->shape();
    const Shape coarse{fine.samples, divide_up(fine.rows, 2), divide_up(fine.columns, 2),
                       fine.channels};
    require(pass.inputs[1]->shape() == coarse, "the coarse image is not half of the fine one");
    y.reshape(fine);
    operations::add_upsampled(fine, pass.inputs[0]->data(), pass.inputs[1]->data(), y.data());
  }

  void backward(const Pass& /*pass*/, const Tensor& dy, Gradients dx) const override {
    pass_on(dy, dx[0]);
    if (dx[1]) operations::upsample_gradient(dy.shape(), dy.data(), dx[1]->data());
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
  return network.add_layer(std::make_unique<Convolution>(o, input.channels, weights, bias), {input},
                           o.channels);
}

Node dense(Network& network, const std::string& name, Node input, int channels, float gain) {
  const std::size_t weights =
      add_weights(network, name, {channels, input.channels}, gain, input.channels);
  const std::size_t bias = add_bias(network, name, channels);
  return network.add_layer(std::make_unique<Dense>(input.channels, channels, weights, bias),
                           {input}, channels);
}

Node activation(Network& network, Node input) {
  return network.add_layer(std::make_unique<Activation>(), {input}, input.channels);
}

Node sum(Network& network, Node a, Node b) {
  return network.add_layer(std::make_unique<Sum>(), {a, b}, a.channels);
}

Node modulation(Network& network, Node image, Node controls) {
  return network.add_layer(std::make_unique<Modulation>(), {image, controls}, image.channels);
}

Node upsampled_sum(Network& network, Node fine, Node coarse) {
  return network.add_layer(std::make_unique<UpsampledSum>(), {fine, coarse}, fine.channels);
}

}  // namespace echofield::learn
