#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "learn/heatmap/model.hpp"
#include "sim/core/random.hpp"
#include "workflows/tasks/heatmap/corpus.hpp"
#include "workflows/tasks/training/monitor.hpp"

namespace echofield::workflows {

/// For a directional model, a beam that points anywhere.
std::optional<sim::Beam> draw_beam(learn::Directional directional, Random random);

struct TrainedHeatmaps {
  learn::HeatmapModel model;  ///< with the weights that validated best
  TrainingSummary summary;
};

/// Every rank gets the same model. Progress goes to `log`, which may be null.
TrainedHeatmaps train_heatmaps(const Corpus& corpus, const Training& training,
                               const TrainingFiles& files, const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
