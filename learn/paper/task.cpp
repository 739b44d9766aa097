#include "learn/paper/task.hpp"

#include "learn/tensor/operations.hpp"

namespace echofield::learn::paper {

void PaperTask::load(std::int64_t step, Slots slots) {
  const Shape images{slots.count, kSide, kSide, net_.image.channels};
  const Shape maps = images.with_channels(kMapChannels);
  std::vector<std::uint32_t> keys(slots.count);
  const std::int64_t defined = share_([&] {
    images_.resize(images.size());
    targets_.resize(maps.size());
    weights_.resize(maps.size());
    std::int64_t count = 0;
    for (int i = 0; i < slots.count; ++i) {
      const auto part = [&](std::span<float> all) {
        return all.subspan(all.size() / slots.count * i, all.size() / slots.count);
      };
      Random random = random_.stream(step).stream(slots.first + i);
      const TrainingExample training_example = draw_(random.stream(0));
      const Pose pose = Pose::drawn(training_example.sample.plan, random);
      write_image(training_example.sample, pose, net_.inputs(), part(images_));
      count += write_targets(training_example.labels, pose, part(targets_), part(weights_));
      keys[i] = static_cast<std::uint32_t>(random.bits());
    }
    return count;
  });
  const float share = 1 / static_cast<float>(max<std::int64_t>(defined, 1));
  for (float& weight : weights_) weight *= share;
  net_.network.value(net_.image).assign(images, images_);
  device_targets_.assign(maps, targets_);
  device_weights_.assign(maps, weights_);
  net_.regime.train(keys, batch_);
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

std::vector<float> infer(ResNet& net, Backend& backend, const Sample& sample) {
  const Shape shape{1, kSide, kSide, net.image.channels};
  std::vector<float> image(shape.size());
  write_image(sample, {}, net.inputs(), image);
  net.network.value(net.image).assign(shape, image);
  net.regime.infer();
  return net.network.forward(backend).to_host();
}

}  // namespace echofield::learn::paper
