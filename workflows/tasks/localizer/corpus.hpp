#pragma once

#include <span>
#include <string>
#include <vector>

#include "learn/localizer/model.hpp"
#include "workflows/tasks/localizer/sources.hpp"

namespace echofield::workflows {

/// The sources of some datasets that are not held out. Whole rooms are held out; whole scenes if
/// there are fewer than five rooms; and pairs of a source and a head if there is one scene.
struct LocalizerCorpus {
  std::vector<SourceRow> sources;
  std::int64_t held_out = 0;
  std::string names;            ///< the datasets' folders, for messages
  learn::LocalizerModel blank;  ///< says what it is made from, and has no method yet

  /// The datasets must outlive it. Throws InputError.
  LocalizerCorpus(std::span<const io::Dataset> datasets, double held_out_share,
                  const learn::TrainingRecord& record);
};

}  // namespace echofield::workflows
