#pragma once

#include <string>

#include "learn/heatmap/model.hpp"

namespace echofield::workflows {

/// Stands for the model that is built into the program, wherever a model's file may be named.
inline const std::string kShippedModel = "default";

/// Reads a model's file. A file named kShippedModel comes before the shipped model.
learn::HeatmapModel load_model(const std::string& name);

}  // namespace echofield::workflows
