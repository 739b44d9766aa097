#pragma once

#include <cstdio>
#include <span>

#include "workflows/tasks/localizer/corpus.hpp"
#include "workflows/tasks/training/monitor.hpp"
#include "workflows/tasks/training/training.hpp"

namespace echofield::workflows {

inline Training usual_localizer_training() {
  return {.steps = 4000, .batch = 256, .learning_rate = 0.002};
}

/// Leaves the best weights in the checkpoint. `sounds` are for learn::LocalizerExample. Progress
/// goes to `log`, which may be null.
TrainingSummary train_localizer(const LocalizerCorpus& corpus, std::span<const float> sounds,
                                const Training& training, const TrainingFiles& files,
                                const Ranks& ranks, std::FILE* log);

struct PaperFit {
  learn::LocalizerModel model;
  std::string report;  ///< a line for each method
};

/// The methods of the VAST paper, from the sources in its sector. Every rank gets the same.
PaperFit fit_paper_localizers(const LocalizerCorpus& corpus, std::uint64_t seed, const Ranks& ranks,
                              std::FILE* log);

}  // namespace echofield::workflows
