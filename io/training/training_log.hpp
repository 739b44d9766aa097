#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "io/staging/staged_file.hpp"

namespace echofield::io {

struct TrainingRow {
  std::int64_t step = 0;  ///< steps done
  double seconds = 0;
  double loss = 0;             ///< the mean since the row before
  double validation_loss = 0;  ///< NaN where there was no validation
};

/// What `write_training_log` may replace.
Replaces earlier_training_log();

/// As CSV, with a missing figure as an empty cell.
void write_training_log(const std::filesystem::path& path, std::span<const TrainingRow> rows);

}  // namespace echofield::io
