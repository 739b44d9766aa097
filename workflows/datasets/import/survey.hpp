#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "sim/generate/apartment.hpp"
#include "workflows/datasets/import/collection.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

enum class Channels { first, all };

/// The dataset that a collection will make.
struct ImportPlan {
  Origin origin = Origin::mras;
  io::Provenance provenance;
  std::vector<ForeignScene> scenes;  ///< those that have responses
  std::vector<sim::SceneSize> sizes;
  std::vector<std::int64_t> geometries;  ///< numbered as they first occur
  std::string first_response;            ///< the file that set the rate and channels
  std::vector<std::string> warnings;
};

/// Reads every mesh and list of points, and one response of each scene. The ranks share the work,
/// and all get the same plan. Throws InputError.
ImportPlan plan_import(const Collection& collection, Channels channels, const Ranks& ranks);

/// Throws InputError unless a response of this rate and number of channels fits the plan.
void check_format(const ImportPlan& plan, const std::string& file, int sample_rate,
                  std::size_t channels);

}  // namespace echofield::workflows
