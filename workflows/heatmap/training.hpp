#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "learn/heatmap/model.hpp"
#include "learn/train/allreduce.hpp"
#include "sim/core/random.hpp"
#include "workflows/heatmap/corpus.hpp"
#include "workflows/heatmap/monitor.hpp"

namespace echofield::workflows {

struct HeatmapTraining {
  std::int64_t steps = 4000;
  int batch = 8;  ///< over all ranks
  std::uint64_t seed = 1;
  double learning_rate = 0.003;
  Split split{};
  int patience = 0;  ///< validations without a new best before training stops; 0: never
  learn::Precision precision = learn::Precision::fp32;
  learn::Directional directional = learn::Directional::no;
};

/// For a directional model, a beam that points anywhere.
std::optional<sim::Beam> draw_beam(learn::Directional directional, Random random);

/// How a training went.
struct TrainingSummary {
  std::int64_t steps = 0;
  std::int64_t best_step = 0;
  double loss = 0;             ///< the mean of the last tenth of the steps
  double validation_loss = 0;  ///< of the weights kept; NaN without validation
  std::string method;          ///< "cuDNN in bf16, gradients through NCCL"
};

struct TrainedHeatmaps {
  learn::HeatmapModel model;  ///< with the weights that validated best
  TrainingSummary summary;
};

/// Throws InputError if this machine cannot train in that precision.
std::unique_ptr<learn::Backend> backend_for(learn::Precision precision);
/// For TrainingSummary::method.
std::string method_text(const learn::Backend& backend, learn::Precision precision,
                        const learn::Allreduce& allreduce, const Ranks& ranks);

/// Every rank gets the same model. Progress goes to `log`, which may be null.
TrainedHeatmaps train_heatmaps(const Corpus& corpus, const HeatmapTraining& training,
                               const TrainingFiles& files, const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
