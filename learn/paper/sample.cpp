#include "learn/paper/sample.hpp"

#include <array>
#include <cmath>

namespace echofield::learn::paper {
namespace {

constexpr double kMiddle = kSide / 2.0;

bool in_image(Step at) {
  return at.rows >= 0 && at.rows < kSide && at.columns >= 0 && at.columns < kSide;
}

/// A Gaussian with a peak of 1 and a deviation of 10 pixels, cut to 99 × 99.
float mark(int centre, Step at) {
  static const auto profile = [] {
    std::array<float, 51> values{};
    for (int i = 0; i < 50; ++i) values[i] = static_cast<float>(std::exp(-i * i / 200.0));
    return values;
  }();
  return profile[min(std::abs(at.rows - centre / kSide), 50)] *
         profile[min(std::abs(at.columns - centre % kSide), 50)];
}

bool on_pose_line(int pixel, Pose pose, Vec3d axis) {
  const int row = pixel / kSide;
  const Vec3d offset{pixel % kSide - kMiddle, row - kMiddle, 0};
  const Vec3d turned{pose.cosine * axis.x - pose.sine * axis.y,
                     pose.sine * axis.x + pose.cosine * axis.y, 0};
  return dot(offset, turned) >= 0 && norm(offset) < kMiddle && norm(cross(offset, turned)) <= 0.5;
}

}  // namespace

Pose Pose::drawn(const FloorImage& plan, Random& random) {
  const ImagePoint reach = plan.reach;
  const double angle = std::hypot(reach.row, reach.column) + 1 < kMiddle
                           ? random.uniform(0, 2 * kPi)
                           : kPi / 2 * static_cast<double>(random.below(4));
  Pose pose{std::cos(angle), std::sin(angle)};
  const auto shift = [&](double along, double across) {
    const double turned = std::abs(pose.cosine) * along + std::abs(pose.sine) * across;
    const int room = max(static_cast<int>(kMiddle - turned) - 1, 0);
    return static_cast<int>(random.below(2 * room + 1)) - room;
  };
  pose.rows = shift(reach.row, reach.column);
  pose.columns = shift(reach.column, reach.row);
  return pose;
}

Step Pose::origin(int pixel) const {
  const int row = pixel / kSide - rows;
  const int column = pixel % kSide - columns;
  const double y = row + 0.5 - kMiddle;
  const double x = column + 0.5 - kMiddle;
  return {static_cast<int>(std::floor(kMiddle + cosine * y - sine * x)),
          static_cast<int>(std::floor(kMiddle + sine * y + cosine * x))};
}

void write_image(const Sample& sample, Pose pose, Inputs inputs, std::span<float> image) {
  const FloorImage& plan = sample.plan;
  const Vec3d axis = sample.beam.value_or(sim::Beam{}).axis();
  const int source = plan.pixel(sample.source);
  const int receiver = plan.pixel(sample.receiver);
  for (int pixel = 0; pixel < kArea; ++pixel) {
    const Step at = pose.origin(pixel);
    const int from = at.rows * kSide + at.columns;
    float* values = &image[static_cast<std::size_t>(pixel) * channels_of(inputs)];
    values[0] = in_image(at) && plan.wall[from] ? 1 : 0;
    values[1] = in_image(at) && plan.mask[from] ? 1 : 0;
    values[2] = mark(source, at);
    values[3] = mark(receiver, at);
    if (inputs == Inputs::no_rir) continue;
    values[4] = sample.spectrogram.empty() ? -1 : sample.spectrogram[pixel];
    if (inputs == Inputs::with_pose) values[5] = on_pose_line(pixel, pose, axis) ? 1 : 0;
  }
}

std::int64_t write_targets(std::span<const Figures> labels, Pose pose, std::span<float> targets,
                           std::span<float> weights) {
  std::int64_t count = 0;
  for (int pixel = 0; pixel < kArea; ++pixel) {
    const Step at = pose.origin(pixel);
    const Figures* label = in_image(at) ? &labels[at.rows * kSide + at.columns] : nullptr;
    for (int c = 0; c < kMapChannels; ++c) {
      const bool defined = label && !std::isnan((*label)[c]);
      targets[pixel * kMapChannels + c] = defined ? (*label)[c] : 0;
      weights[pixel * kMapChannels + c] = defined ? 1 : 0;
      count += defined ? 1 : 0;
    }
  }
  return count;
}

}  // namespace echofield::learn::paper
