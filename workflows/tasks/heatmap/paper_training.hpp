#pragma once

#include <cmath>

#include "learn/paper/task.hpp"
#include "workflows/tasks/heatmap/training.hpp"

namespace echofield::workflows {

struct PaperOptions {
  learn::paper::Inputs inputs = learn::paper::Inputs::all;
  double minutes = HUGE_VAL;        ///< no step starts later
  std::int64_t validate_every = 0;  ///< steps
};

/// Trains the paper's model, and leaves the best in `files.checkpoint()`. Samples are read from the
/// datasets as they are drawn, and none is kept. Progress goes to `log`, which may be null.
TrainingSummary train_paper(const Corpus& corpus, const Training& training,
                            const PaperOptions& options, const TrainingFiles& files,
                            const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
