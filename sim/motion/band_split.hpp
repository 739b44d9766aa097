#pragma once

#include <map>

#include "sim/core/pack_math.hpp"
#include "sim/motion/recording.hpp"
#include "sim/scene/settings.hpp"
#include "sim/signal/convolver.hpp"

namespace echofield::sim {

/// A sound in the octave bands of the renderer's paths, so that any path's colour is a sum over
/// them. Blocks of it are filtered when they are first needed.
class BandSplit {
 public:
  /// The renderer filters reflections in another way than direct sound.
  BandSplit(std::span<const float> sound, int sample_rate, bool reflected);

  /// The bands are silent outside these samples.
  std::int64_t first() const { return -lead_; }
  std::int64_t end() const { return std::ssize(sound_) + taps_ - lead_; }

  /// The samples from `first` up to `end` of the sound as a path with these amplitudes passes it.
  Excerpt coloured(Bands amplitudes, std::int64_t first, std::int64_t end);
  /// Frees the blocks that were not used since the last call.
  void forget_unused();

 private:
  struct Block {
    std::vector<std::vector<float>> bands;
    bool used = true;
  };
  const Block& block(std::int64_t number);

  std::span<const float> sound_;
  std::int64_t taps_ = 0, lead_ = 0, block_size_ = 0;
  std::vector<float> filters_;  ///< bands × taps, centred on the tap `lead_`
  Convolver convolve_;
  std::map<std::int64_t, Block> blocks_;
};

}  // namespace echofield::sim
