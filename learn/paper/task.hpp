#pragma once

#include <functional>
#include <vector>

#include "learn/heatmap/directional.hpp"
#include "learn/paper/sample.hpp"
#include "learn/train/feed.hpp"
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
  /// Finishes the example with that place among the draws. It runs on any thread, without the
  /// device.
  using Finish = std::function<TrainingExample(std::size_t place)>;
  /// Begins an example for each stream of random numbers.
  using Draw = std::function<Finish(std::span<const Random> draws)>;
  /// Runs a rank's work, which may throw, and returns the sum of its result over the ranks.
  using Share = std::function<std::int64_t(const std::function<std::int64_t()>& work)>;

  PaperTask(ResNet& net, int batch, Random random, Draw draw, Share share,
            Helpers& helpers = Helpers::none());

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  Feed::Batch plan(std::int64_t step, Slots slots);

  ResNet& net_;
  int batch_;
  Random random_;
  Draw draw_;
  Share share_;
  // By sample, of the batch that is being filled.
  std::vector<std::uint32_t> dropout_keys_;
  std::vector<std::int64_t> defined_;
  Tensor device_targets_, device_weights_, scratch_;
  Feed feed_;  ///< last, since it waits for threads that use the rest
};

/// Ranger21 at a constant rate.
TrainingOptions training_options(std::int64_t steps, double learning_rate);

/// The network's output for each sample, as it lies: kArea × kMapChannels.
std::vector<float> infer(ResNet& net, Backend& backend, std::span<const Sample> samples,
                         Helpers& helpers = Helpers::none());

/// A trained model, as a file holds it.
struct Model {
  Inputs inputs = Inputs::all;
  std::vector<NamedArray> weights;  ///< see ResNet::to_host
  TrainingRecord record;
  Directional directional = Directional::no;
};

}  // namespace echofield::learn::paper
