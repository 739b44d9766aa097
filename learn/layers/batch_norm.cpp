#include "learn/layers/batch_norm.hpp"

#include <algorithm>
#include <stdexcept>

#include "learn/tensor/normalisation.hpp"
#include "learn/tensor/operations.hpp"

namespace echofield::learn {
namespace {

class BatchNorm final : public Layer {
 public:
  BatchNorm(Parameters& parameters, Regime& regime, const std::string& name, int channels,
            const BatchNormOptions& options)
      : regime_(regime),
        options_(options),
        channels_(channels),
        // Farther apart than any sample is long.
        salt_(static_cast<std::uint32_t>(regime.statistics.list().size() / 2) << 24),
        bias_(parameters.add({name + ".bias", {channels}})),
        gain_(parameters.add({name + ".gain", {channels}})),
        shift_(parameters.add({name + ".shift", {channels}})),
        running_mean_(regime.statistics.add({name + ".mean", {channels}})),
        running_variance_(regime.statistics.add({name + ".variance", {channels}})) {}

  void forward(const Pass& pass, Tensor& y) const override {
    const Tensor& x = *pass.inputs[0];
    if (regime_.statistics.values.size() != regime_.statistics.size()) {
      throw std::logic_error("the network's statistics have no values");
    }
    for (auto* array : {&sums_, &squares_, &moments_}) array->resize(2 * std::size_t(channels_));
    float* running = regime_.statistics.values.data();
    const operations::ChannelMoments moments{channels_,
                                             pass.parameters + bias_,
                                             running + running_mean_,
                                             running + running_variance_,
                                             moments_.data(),
                                             moments_.data() + channels_};
    if (regime_.batch > 0) {
      if (regime_.dropout_keys.size() != static_cast<std::size_t>(x.shape().samples)) {
        throw std::logic_error("the dropout keys do not fit the batch");
      }
      operations::bias_gradient(x, pass.scratch, sums_.data());  // a sum by channel
      sum_over_ranks(sums_, channels_);
      operations::centred_squares(x, sums_.data(), count(x), pass.scratch, squares_.data());
      sum_over_ranks(squares_, channels_);
      operations::use_batch_moments(moments, sums_.data(), squares_.data(), count(x));
    } else {
      operations::use_running_moments(moments);
    }
    y.reshape_like(x);
    operations::normalise(how(pass), x, options_.addend ? pass.inputs[1] : nullptr, y);
  }

  void backward(const Pass& pass, const Tensor& dy, Gradients dx) const override {
    if (regime_.batch == 0) throw std::logic_error("inference has no gradient");
    const Tensor& x = *pass.inputs[0];
    operations::normalise_sums(how(pass), x, dy, pass.scratch, sums_.data());
    // This rank's share: the trainer sums the parameters' gradients.
    operations::hand_out_sums(channels_, sums_.data(), pass.gradients + bias_,
                              pass.gradients + gain_, pass.gradients + shift_);
    sum_over_ranks(sums_, 2 * channels_);
    if (dx[0]) operations::normalise_gradient(how(pass), x, dy, sums_.data(), count(x), *dx[0]);
  }
  bool passes_gradient_to(std::size_t input) const override { return input == 1; }

  std::string add_to(Graph& graph, const Names& x) const override {
    std::vector<float> mean(channels_), variance(channels_);
    regime_.statistics.values.download(mean, running_mean_);
    regime_.statistics.values.download(variance, running_variance_);
    std::ranges::transform(mean, graph.parameters.at(bias_).values, mean.begin(), std::minus());
    // ONNX's own epsilon is ours.
    std::string y =
        graph.apply("BatchNormalization",
                    {x[0], graph.parameter(gain_), graph.parameter(shift_),
                     graph.constant({channels_}, mean), graph.constant({channels_}, variance)});
    if (options_.rectify) y = graph.apply("Relu", {y});
    return options_.addend ? graph.apply("Add", {y, x[1]}) : y;
  }

 private:
  float count(const Tensor& x) const {
    return static_cast<float>(std::int64_t{regime_.batch} * x.shape().rows * x.shape().columns);
  }

  void sum_over_ranks(DeviceArray<float>& values, int count) const {
    if (regime_.sum_over_ranks) regime_.sum_over_ranks(values, count);
  }

  operations::Normalisation how(const Pass& pass) const {
    const bool drops = options_.dropout && regime_.batch > 0;
    return {moments_.data(),
            moments_.data() + channels_,
            pass.parameters + gain_,
            pass.parameters + shift_,
            options_.rectify,
            drops ? regime_.dropout_keys.data() : nullptr,
            salt_};
  }

  Regime& regime_;
  BatchNormOptions options_;
  int channels_;
  std::uint32_t salt_;
  std::size_t bias_, gain_, shift_, running_mean_, running_variance_;
  mutable DeviceArray<float> sums_{"learn::channel_sums"};
  mutable DeviceArray<float> squares_{"learn::channel_squares"};
  mutable DeviceArray<float> moments_{"learn::moments"};  ///< of the last forward pass
};

}  // namespace

void Regime::reset_statistics() {
  std::vector<float> flat(statistics.size());
  for (const Parameter& p : statistics.list()) {
    if (p.name.ends_with(".variance")) std::fill_n(&flat[p.offset], p.count(), 1.0F);
  }
  statistics.values.assign(flat);
}

void Regime::train(std::span<const std::uint32_t> keys, int global_batch) {
  batch = global_batch;
  dropout_keys.assign(keys);
}

Node batch_norm(Network& network, Regime& regime, const std::string& name, Node input,
                const BatchNormOptions& options) {
  if (options.dropout && !options.rectify) throw std::logic_error("dropout comes only with ReLU");
  std::vector<Node> inputs{input};
  if (options.addend) inputs.push_back(*options.addend);
  return network.add<BatchNorm>(inputs, input.channels, network.parameters(), regime, name,
                                input.channels, options);
}

}  // namespace echofield::learn
