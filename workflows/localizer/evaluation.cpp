#include "workflows/localizer/evaluation.hpp"

#include <algorithm>

#include "io/dataset/layout.hpp"
#include "io/labels/labels.hpp"
#include "io/text/text.hpp"
#include "learn/localizer/playback.hpp"
#include "sim/core/error.hpp"
#include "workflows/localizer/sounds.hpp"
#include "workflows/ranks/progress.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

bool is_table(const fs::path& path) { return io::lower_case(path.extension().string()) == ".csv"; }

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

bool has_labels(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return is_table(path);
  return fs::exists(path / io::kLabelsName, ignored) && !fs::exists(path / io::kIndexName, ignored);
}

TestSet::TestSet(const fs::path& path, std::span<const learn::LocalizerModel> models) {
  if (has_labels(path)) {
    const fs::path table = fs::is_directory(path) ? path / io::kLabelsName : path;
    for (const auto& [file, position] : io::read_labels(table)) {
      if (std::abs(position[0]) > 90) {
        ++left_out_;
        continue;
      }
      files_.push_back(file);
      positions_.push_back(position);
    }
    if (files_.empty()) throw InputError(table.string() + ": no azimuth lies within ±90°");
    return;
  }

  dataset_.emplace_back(path);
  rows_ = source_rows(dataset_);
  const std::int64_t all = std::ssize(rows_);
  const auto keep = [&](const auto& wanted, const char* otherwise) {
    std::erase_if(rows_, [&](const SourceRow& source) { return !wanted(source); });
    if (rows_.empty()) throw InputError(path.string() + ": " + otherwise);
  };
  keep(
      [](const SourceRow& source) {
        return learn::is_in_papers_sector(learn::coordinates_of(source.bearing));
      },
      "no source is in front, within 45° of level and 1 to 3 m away");
  keep(
      [&](const SourceRow& source) {
        return std::ranges::none_of(models,
                                    [&](const auto& model) { return has_seen(model, source); });
      },
      "the model was trained on every source here; score on a dataset with another seed");
  left_out_ = all - std::ssize(rows_);
  for (const SourceRow& source : rows_) positions_.push_back(learn::coordinates_of(source.bearing));
}

bool TestSet::is_known_to(const learn::LocalizerModel& model) const {
  return std::ranges::any_of(rows_,
                             [&](const SourceRow& source) { return has_seen(model, source); });
}

learn::Binaural TestSet::sound(std::size_t index) const {
  if (files_.empty()) return binaural_of(dataset_.front(), rows_[index].row);
  return binaural_of(io::read_sound(files_[index]), files_[index].string());
}

std::vector<ScoredMethod> evaluate_localizers(std::span<const Method> methods, const TestSet& set,
                                              const std::optional<Playback>& playback,
                                              const Ranks& ranks, std::FILE* log) {
  const std::vector<learn::Coordinates>& positions = set.positions();
  const std::vector<learn::Estimate> estimates = ranks.allgather(ranks.together([&] {
    const auto edge = [&](int rank) { return positions.size() * rank / ranks.size(); };
    Progress progress("sounds scored", std::ssize(positions), log);
    std::vector<learn::Estimate> mine;
    for (std::size_t i = edge(ranks.rank()); i < edge(ranks.rank() + 1); ++i) {
      learn::Binaural sound = set.sound(i);
      if (playback) sound = played(*playback, sound, Random(0).stream(i));
      const learn::SoundKind kind = kind_of(sound);
      const bool hopeless = obstacle_in(sound).has_value();
      for (const Method& method : methods) {
        mine.push_back(hopeless ? learn::Estimate{} : method.estimate(sound, kind));
      }
      progress.update(static_cast<std::int64_t>(i) * ranks.size());
    }
    return mine;
  }));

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
