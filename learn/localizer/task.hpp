#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "learn/localizer/loss.hpp"
#include "learn/train/feed.hpp"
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

/// Examples are dealt to the slots for good, so a rank needs only those of its own: slot s has the
/// numbers s, s + batch, and so on.
class LocalizerTask final : public Task {
 public:
  using Make = std::function<std::vector<LocalizerExample>(std::span<const std::int64_t> numbers)>;

  /// There are `count` examples, at least one for each slot. Those that were not kept are made each
  /// time that they are drawn.
  LocalizerTask(LocalizerNet& net, int batch, Random random, std::int64_t count, Make make,
                Helpers& helpers = Helpers::none());

  /// Returns about how many bytes the example takes.
  std::size_t keep(std::int64_t number, LocalizerExample example);

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  Feed::Batch plan(std::int64_t step, Slots slots);

  int batch_;
  Random random_;
  std::int64_t count_;
  Make make_;
  std::unordered_map<std::int64_t, LocalizerExample> kept_;
  std::vector<LocalizerExample> made_;  ///< for the batch that is being filled
  Tensor targets_, scratch_;
  Feed feed_;  ///< last, since it waits for threads that use the rest
};

}  // namespace echofield::learn
