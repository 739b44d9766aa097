#pragma once

#include <functional>
#include <vector>

#include "learn/heatmap/directional.hpp"
#include "learn/paper/sample.hpp"
#include "learn/train/record.hpp"
#include "learn/train/trainer.hpp"

namespace echofield::learn::paper {

inline constexpr double kLearningRate = 1e-3;
inline constexpr int kPatience = 3;

/// One pair of a source and a receiver, with that source's `labels`.
struct TrainingExample {
  Sample sample;
  std::vector<Figures> labels;
};

/// Teaches the mean absolute error over all defined values of the global batch. Each sample is
/// turned and shifted at random. Every rank must have a slot.
class PaperTask final : public Task {
 public:
  using Draw = std::function<TrainingExample(Random random)>;
  /// Runs a rank's work, which may throw, and returns the sum of its result over the ranks.
  using Share = std::function<std::int64_t(const std::function<std::int64_t()>& work)>;

  PaperTask(ResNet& net, int batch, Random random, Draw draw, Share share)
      : net_(net),
        batch_(batch),
        random_(random),
        draw_(std::move(draw)),
        share_(std::move(share)) {}

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  ResNet& net_;
  int batch_;
  Random random_;
  Draw draw_;
  Share share_;
  std::vector<float> images_, targets_, weights_;
  Tensor device_targets_, device_weights_, scratch_;
};

/// Ranger21 at a constant rate.
TrainingOptions training_options(std::int64_t steps, double learning_rate);

/// The network's output for one sample, as it lies: kArea × kMapChannels.
std::vector<float> infer(ResNet& net, Backend& backend, const Sample& sample);

/// A trained model, as a file holds it.
struct Model {
  Inputs inputs = Inputs::all;
  std::vector<NamedArray> weights;  ///< see ResNet::to_host
  TrainingRecord record;
  Directional directional = Directional::no;
};

}  // namespace echofield::learn::paper
