#pragma once

#include <span>
#include <unordered_map>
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

/// Examples are dealt to the slots for good, so a rank needs only those of its own: slot s has the
/// numbers s, s + batch, and so on.
class LocalizerTask final : public Task {
 public:
  /// There are `count` examples, at least one for each slot. One that was not kept is made each
  /// time that it is drawn.
  LocalizerTask(LocalizerNet& net, int batch, Random random, std::int64_t count,
                std::function<LocalizerExample(std::int64_t number)> make)
      : net_(net), batch_(batch), random_(random), count_(count), make_(std::move(make)) {}

  /// Makes an example now, and returns about how many bytes it takes.
  std::size_t keep(std::int64_t number);

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  LocalizerNet& net_;
  int batch_;
  Random random_;
  std::int64_t count_;
  std::function<LocalizerExample(std::int64_t)> make_;
  std::unordered_map<std::int64_t, LocalizerExample> kept_;
  std::vector<float> inputs_;
  std::vector<Coordinates> targets_;
};

}  // namespace echofield::learn
