#pragma once

#include <span>
#include <vector>

#include "learn/localizer/network.hpp"
#include "learn/train/trainer.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn {

/// One source, as both towers learn it.
struct LocalizerExample {
  Coordinates position;  ///< a source behind the head stands at its mirror image in front
  Binaural response;     ///< only what its cues take, with a margin
  Cues recording;        ///< of some sound through the whole response

  /// `sounds` are dry sounds, end to end. Without any, and at times anyway, one is made up.
  static LocalizerExample of(const Binaural& response, const sim::Bearing& bearing,
                             std::span<const float> sounds, Random random);

  /// Writes kTowers × kCues inputs, mirrored and perturbed at random, and returns their target.
  Coordinates draw(Random random, float* inputs) const;
};

/// One sample's weighted absolute error, over both towers. `gradient` may be null; it also teaches
/// the expected errors.
float localizer_loss(const float* outputs, const Coordinates& target, float* gradient);

class LocalizerTask final : public Task {
 public:
  /// `hands` has the examples of each of this rank's slots, at least one.
  LocalizerTask(LocalizerNet& net, int batch, Random random,
                std::vector<std::vector<LocalizerExample>> hands)
      : net_(net), batch_(batch), random_(random), hands_(std::move(hands)) {}

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  LocalizerNet& net_;
  int batch_;
  Random random_;
  std::vector<std::vector<LocalizerExample>> hands_;
  std::vector<float> inputs_;
  std::vector<Coordinates> targets_;
};

}  // namespace echofield::learn
