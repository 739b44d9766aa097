#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>

#include "learn/heatmap/directional.hpp"
#include "sim/core/random.hpp"
#include "workflows/tasks/heatmap/corpus.hpp"
#include "workflows/tasks/training/monitor.hpp"

namespace echofield::workflows {

/// For a directional model, a beam that points anywhere.
std::optional<sim::Beam> draw_beam(learn::Directional directional, Random random);

/// Leaves the best model in `files.checkpoint()`. Progress goes to `log`, which may be null.
TrainingSummary train_heatmaps(const Corpus& corpus, const Training& training,
                               const TrainingFiles& files, const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
