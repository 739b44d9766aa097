#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "learn/heatmap/pixel_grid.hpp"
#include "workflows/runtime/ranks.hpp"
#include "workflows/tasks/training/training.hpp"

namespace echofield::workflows {

struct CorpusSource {
  const io::Dataset* dataset = nullptr;
  std::int64_t scene = 0;
  std::int64_t number = 0;
  learn::PixelGrid grid;
};

/// The sources of some datasets, split by geometry. Those of a scene stand together.
struct Corpus {
  std::vector<CorpusSource> training, validation;
  /// Of both: a model has seen these, and is never scored on them.
  learn::SeenRooms seen_rooms;
  std::int64_t validation_geometries = 0;
  std::int64_t held_out_geometries = 0;
  double longest_side_m = 0;  ///< of a plan in training
  std::string names;          ///< the datasets' folders, for messages
};

/// Throws InputError for what can be told against the datasets without reading their scenes.
void check_trainable(std::span<const io::Dataset> datasets, Split split);

/// The same on every rank. The datasets must outlive it.
Corpus split_corpus(std::span<const io::Dataset> datasets, Split split, const Ranks& ranks);

}  // namespace echofield::workflows
