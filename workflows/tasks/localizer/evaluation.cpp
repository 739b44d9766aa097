#include "workflows/tasks/localizer/evaluation.hpp"

#include "learn/localizer/playback.hpp"
#include "workflows/library/locate.hpp"
#include "workflows/runtime/progress.hpp"

namespace echofield::workflows {
namespace {

learn::Binaural played(const Playback& playback, const learn::Binaural& response, Random random) {
  const auto length = static_cast<std::size_t>(playback.seconds * learn::kBinauralRate);
  learn::Binaural heard =
      learn::play(learn::draw_excerpt(playback.sounds, length, random.stream(0)), response);
  learn::add_noise(heard, heard.mean_energy() * std::pow(10, -playback.noise_db / 10), 0,
                   random.stream(1));
  heard.normalise();
  return heard;
}

learn::Estimate mean_position(std::span<const learn::Coordinates> positions) {
  learn::Estimate mean;
  for (int i = 0; i < learn::kCoordinates; ++i) {
    learn::Moments moments;
    for (const learn::Coordinates& position : positions) {
      if (!std::isnan(position[i])) moments.add(position[i]);
    }
    mean.position[i] = moments.mean();
  }
  return mean;
}

}  // namespace

std::vector<ScoredMethod> evaluate_localizers(std::span<const Method> methods, const TestSet& set,
                                              const std::optional<Playback>& playback,
                                              const Ranks& ranks, std::FILE* log) {
  const std::vector<learn::Coordinates>& positions = set.positions();
  Progress progress("sounds scored", std::ssize(positions), log);
  const auto estimates =
      ranks.gather<learn::Estimate>(std::ssize(positions), [&](std::int64_t i, auto& found) {
        learn::Binaural sound = set.sound(i);
        if (playback) sound = played(*playback, sound, Random(0).stream(i));
        const Hearing hearing(std::move(sound));
        for (const Method& method : methods) found.push_back(hearing.locate(method).estimate);
        progress.update(i * ranks.size());
      });

  std::vector<ScoredMethod> rows{{"always guess the mean", "mean", learn::kCoordinates}};
  for (const Method& method : methods)
    rows.push_back({method.name, method.key, method.coordinates});
  const learn::Estimate mean = mean_position(positions);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const learn::Estimate& estimate = row == 0 ? mean : estimates[i * methods.size() + row - 1];
      for (int c = 0; c < rows[row].coordinates; ++c)
        rows[row].scores[c].add(estimate, positions[i], c);
    }
  }
  return rows;
}

}  // namespace echofield::workflows
