#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>

#include "workflows/datasets/import/survey.hpp"

namespace echofield::workflows {

/// Of the rows that one run wrote.
struct Imported {
  std::int64_t rows = 0;
  std::int64_t missing = 0;     ///< pairs without a file
  std::int64_t unreadable = 0;  ///< each has had a warning, up to a limit
};

/// Writes the shards that `folder` lacks, and its index. A response that is missing or cannot be
/// read becomes a row of no length, with undefined parameters. Warnings and progress go to `log`,
/// which may be null. Throws InputError.
Imported import_dataset(const ImportPlan& job, const std::filesystem::path& folder,
                        const Ranks& ranks, std::FILE* log);

}  // namespace echofield::workflows
