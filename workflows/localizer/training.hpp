#pragma once

#include <cstdio>
#include <span>

#include "learn/localizer/model.hpp"
#include "workflows/localizer/sources.hpp"
#include "workflows/training/monitor.hpp"
#include "workflows/training/training.hpp"

namespace echofield::workflows {

inline constexpr Training kLocalizerTraining{.steps = 4000, .batch = 256, .learning_rate = 0.002};

/// The sources of some datasets that are not held out.
struct LocalizerCorpus {
  std::vector<SourceRow> sources;
  std::int64_t held_out = 0;
  std::string names;            ///< the datasets' folders, for messages
  learn::LocalizerModel blank;  ///< says what it is made from, and has no method yet

  /// The datasets must outlive it. Throws InputError.
  LocalizerCorpus(std::span<const io::Dataset> datasets, double held_out_share);
};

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
