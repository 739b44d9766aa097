#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/dataset/condition.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

struct Verdict {
  std::string file;  ///< from the dataset's folder
  io::Condition condition;
};

/// Of the index, and then of each shard that the dataset should have. The ranks share the reading,
/// and nothing is changed. Throws InputError if the folder holds no dataset at all.
std::vector<Verdict> verify_dataset(const std::filesystem::path& folder, const Ranks& ranks,
                                    std::FILE* log);

}  // namespace echofield::workflows
