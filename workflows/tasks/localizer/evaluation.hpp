#pragma once

#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "learn/localizer/score.hpp"
#include "workflows/library/localizers.hpp"
#include "workflows/runtime/ranks.hpp"
#include "workflows/tasks/localizer/test_set.hpp"

namespace echofield::workflows {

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
