#pragma once

#include <cstdint>
#include <cstdio>

#include "io/dataset/dataset.hpp"
#include "learn/heatmap/model.hpp"
#include "learn/heatmap/score.hpp"
#include "workflows/ranks/ranks.hpp"

namespace echofield::workflows {

/// Throws InputError if the model was trained with fewer references.
void check_reference_count(const learn::HeatmapModel& model, std::size_t count);

struct HeatmapEvaluation {
  int references = 0;  ///< in each sample
  std::int64_t geometries = 0;
  std::int64_t scenes = 0;
  std::int64_t trained_scenes = 0;  ///< left out, as the model knows their geometry
  std::int64_t sources = 0;
  std::int64_t unusable_sources = 0;  ///< left out for want of references or of a heatmap
  std::int64_t samples = 0;
  learn::Score model;
  learn::Score input_rir;
};

/// Scores the geometries that the model never trained on. The samples follow from the dataset
/// alone, and every rank gets the same result. Progress goes to `log`, which may be null.
HeatmapEvaluation evaluate_heatmaps(const learn::HeatmapModel& model, const io::Dataset& dataset,
                                    int references, const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
