#include "learn/paper/task.hpp"

#include <numeric>

#include "learn/tensor/operations.hpp"

namespace echofield::learn::paper {

PaperTask::PaperTask(ResNet& net, int batch, Random random, Draw draw, Share share,
                     Helpers& helpers)
    : net_(net),
      batch_(batch),
      random_(random),
      draw_(std::move(draw)),
      share_(std::move(share)),
      feed_({&net.network.value(net.image), &device_targets_, &device_weights_}, helpers,
            [this](std::int64_t step, Slots slots) { return plan(step, slots); }) {}

Feed::Batch PaperTask::plan(std::int64_t step, Slots slots) {
  const auto random_of = [this, step, slots](int sample) {
    return random_.stream(step).stream(slots.first + sample);
  };
  std::vector<Random> draws;
  draws.reserve(slots.count);
  for (int sample = 0; sample < slots.count; ++sample) draws.push_back(random_of(sample).stream(0));
  dropout_keys_.resize(slots.count);
  defined_.resize(slots.count);
  const Shape maps{slots.count, kSide, kSide, kMapChannels};
  return {{maps.with_channels(net_.image.channels), maps, maps},
          [this, random_of, finish = draw_(draws)](int sample, Feed::Parts parts) {
            const TrainingExample example = finish(sample);
            Random random = random_of(sample);
            const Pose pose = Pose::drawn(example.sample.plan, random);
            write_image(example.sample, pose, net_.inputs(), parts[0]);
            defined_[sample] = write_targets(example.labels, pose, parts[1], parts[2]);
            dropout_keys_[sample] = static_cast<std::uint32_t>(random.bits());
          }};
}

void PaperTask::load(std::int64_t step, Slots slots) {
  const std::int64_t defined = share_([&] {
    feed_.load(step, slots);
    net_.regime.train(dropout_keys_, batch_);
    const std::int64_t own = std::reduce(defined_.begin(), defined_.end());
    feed_.look_ahead(step + 1, slots);
    return own;
  });
  operations::scale(1 / static_cast<float>(max<std::int64_t>(defined, 1)), device_weights_);
}

void PaperTask::loss(const Tensor& output, Tensor& output_gradient, float* share) {
  operations::weighted_l1(output.shape().size(), output.data(), device_targets_.data(),
                          device_weights_.data(), scratch_, output_gradient.data(), share);
}

TrainingOptions training_options(std::int64_t steps, double learning_rate) {
  return {.steps = steps,
          .learning_rate = learning_rate,
          .constant_rate = true,
          .optimiser = Ranger21Options{}};
}

std::vector<float> infer(ResNet& net, Backend& backend, std::span<const Sample> samples,
                         Helpers& helpers) {
  const Shape shape{static_cast<int>(samples.size()), kSide, kSide, net.image.channels};
  std::vector<float> images(shape.size());
  const std::size_t size = images.size() / samples.size();
  helpers.share(samples.size(), [&](std::size_t i) {
    write_image(samples[i], {}, net.inputs(), std::span(images).subspan(i * size, size));
  });
  net.network.value(net.image).assign(shape, images);
  net.regime.infer();
  return net.network.forward(backend).to_host();
}

}  // namespace echofield::learn::paper
