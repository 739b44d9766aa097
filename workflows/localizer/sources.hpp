#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "learn/localizer/model.hpp"

namespace echofield::workflows {

/// A dataset's row, as a localizer learns it or is scored on it.
struct SourceRow {
  const io::Dataset* dataset = nullptr;
  std::int64_t scene = 0, row = 0;
  sim::Bearing bearing;
  /// In [0, 1). The lowest are held out, and the highest validate. A scene's rows share theirs,
  /// unless the dataset has too few scenes to split.
  double lot = 0;
};

std::uint64_t fingerprint_of(const io::Dataset& dataset);

/// Every row of binaural datasets, which must outlive the result. Throws InputError.
std::vector<SourceRow> source_rows(std::span<const io::Dataset> datasets);

/// Whether the model trained or validated on it.
bool has_seen(const learn::LocalizerModel& model, const SourceRow& source);

}  // namespace echofield::workflows
