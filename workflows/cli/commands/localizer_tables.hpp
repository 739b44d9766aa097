#pragma once

#include "workflows/tasks/localizer/evaluation.hpp"

/// An evaluation on standard output. docs/localizer.md describes both forms.
namespace echofield::workflows {

struct LocalizerReport {
  std::int64_t sources = 0, left_out = 0, trained_sources = 0;
  int solver_version = 0;  ///< that traced the first model's training data
  std::vector<ScoredMethod> rows;
  std::vector<std::string> notes;

  void print_tables() const;
  void print_json() const;
};

}  // namespace echofield::workflows
