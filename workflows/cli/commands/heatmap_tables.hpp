#pragma once

#include <span>
#include <string>

#include "workflows/tasks/heatmap/evaluation.hpp"

/// An evaluation on standard output. docs/evaluation.md describes both forms.
namespace echofield::workflows {

/// A model after the first.
struct FurtherModel {
  std::string name;
  int references;
};

void print_tables(const HeatmapEvaluation& result, std::span<const FurtherModel> further);
void print_json(const HeatmapEvaluation& result, std::span<const FurtherModel> further);

}  // namespace echofield::workflows
