#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/localizer/score.hpp"
#include "workflows/localizer/methods.hpp"
#include "workflows/localizer/sources.hpp"
#include "workflows/ranks/ranks.hpp"

namespace echofield::workflows {

/// Whether a path is a table of labels, or a folder that has one and is no dataset.
bool has_labels(const std::filesystem::path& path);

/// The sounds that are scored, each with its position.
class TestSet {
 public:
  /// Of a dataset, the sources in the paper's sector that none of `models` has seen; of labelled
  /// files, those in front of the head. Throws InputError if there are none.
  TestSet(const std::filesystem::path& path, std::span<const learn::LocalizerModel> models);

  const std::vector<learn::Coordinates>& positions() const { return positions_; }
  std::int64_t left_out() const { return left_out_; }
  /// Whether the model learnt from some of these.
  bool is_known_to(const learn::LocalizerModel& model) const;
  learn::Binaural sound(std::size_t index) const;

 private:
  std::vector<io::Dataset> dataset_;  ///< one or none
  std::vector<SourceRow> rows_;
  std::vector<std::filesystem::path> files_;
  std::vector<learn::Coordinates> positions_;
  std::int64_t left_out_ = 0;
};

/// Sound to play through each response before it is localized.
struct Playback {
  std::vector<float> sounds;  ///< dry, end to end
  double seconds = 3;
  double noise_db = 20;  ///< white noise is this far below the sound at the ears
};

struct ScoredMethod {
  std::string name, key;
  int coordinates;
  std::array<learn::LocalizerScore, learn::kCoordinates> scores{};
};

/// "Always guess the mean" comes first, and then `methods`. The ranks share the sounds, and all get
/// the same result. Progress goes to `log`, which may be null.
std::vector<ScoredMethod> evaluate_localizers(std::span<const Method> methods, const TestSet& set,
                                              const std::optional<Playback>& playback,
                                              const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
