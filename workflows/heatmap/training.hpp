#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "io/dataset/dataset.hpp"
#include "learn/heatmap/model.hpp"
#include "workflows/ranks/ranks.hpp"

namespace echofield::workflows {

struct HeatmapTraining {
  std::int64_t steps = 4000;
  int batch = 8;  ///< over all ranks
  std::uint64_t seed = 1;
  double learning_rate = 0.003;
  double held_out_share = 0.2;  ///< of the geometries
  learn::Precision precision = learn::Precision::fp32;
};

struct TrainedHeatmaps {
  learn::HeatmapModel model;
  std::int64_t sources = 0;
  std::int64_t held_out_geometries = 0;
  double loss = 0;     ///< the mean of the last tenth of the steps
  std::string method;  ///< "cuDNN in bf16, gradients through NCCL"
};

/// Throws InputError for what can be told against a dataset without reading its scenes.
void check_trainable(const io::Dataset& dataset, const HeatmapTraining& training);

/// Every rank gets the same model. Progress goes to `log`, which may be null.
TrainedHeatmaps train_heatmaps(const io::Dataset& dataset, const HeatmapTraining& training,
                               const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
