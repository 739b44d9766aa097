#include "sim/motion/play.hpp"

#include "sim/motion/moving_paths.hpp"
#include "sim/motion/moving_tail.hpp"
#include "sim/render/renderer.hpp"
#include "sim/signal/convolver.hpp"

namespace echofield::sim {
namespace {

/// Overlaps and adds blocks of the sound.
void play_fixed(std::span<const float> dry, std::span<const float> response, int channels,
                Recording& recording) {
  const std::size_t block = max<std::size_t>(response.size() / channels, 4096);
  Convolver convolve;
  for (std::size_t first = 0; first < dry.size(); first += block) {
    const auto heard =
        convolve(dry.subspan(first, min(block, dry.size() - first)), response, channels);
    for (int channel = 0; channel < channels; ++channel)
      recording.add(channel, static_cast<std::int64_t>(first), heard[channel]);
  }
}

}  // namespace

std::int64_t played_length(std::int64_t dry_samples, const Echograms& echograms,
                           const Response& response) {
  std::int64_t taps = 1;
  for (std::size_t stop = 0; stop < echograms.size(); ++stop)
    taps = max(taps, response_length(echograms[stop], response));
  return dry_samples + taps - 1;
}

std::vector<float> play(std::span<const float> dry, const Motion& motion,
                        const Echograms& echograms, const Response& response) {
  const std::int64_t length = played_length(std::ssize(dry), echograms, response);
  Recording recording{length, std::vector<float>(response.channels() * length)};
  if (motion.stops.size() == 1) {
    Renderer renderer(response);
    play_fixed(dry, renderer.render(echograms, 0, 1, {&motion.orientation, 1}), response.channels(),
               recording);
  } else {
    play_moving_paths(dry, motion, echograms, response, recording);
    play_moving_tail(dry, motion, echograms, response, length + 1 - std::ssize(dry), recording);
  }
  return std::move(recording.samples);
}

}  // namespace echofield::sim
