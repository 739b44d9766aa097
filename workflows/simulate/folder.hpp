#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "workflows/simulate/plan.hpp"

namespace echofield::workflows {

/// What a job still has to write.
struct Missing {
  bool index = true;
  std::vector<std::int64_t> shards;
};

/// Looks at an output folder, which need not exist, and changes nothing. Throws InputError if it
/// holds another job's data or a foreign file in the way, or is certain to run out of space.
Missing survey(const std::filesystem::path& folder, const io::Provenance& provenance,
               const Plan& plan);

/// An output folder that this run, and no other, is writing to.
class ClaimedFolder {
 public:
  /// Surveys it, makes it, and removes what an interrupted run of the same job left unfinished.
  /// A finished dataset is left as it is.
  ClaimedFolder(const std::filesystem::path& folder, const io::Provenance& provenance,
                const Plan& plan);

  /// Removes the folders that it made, if the run failed before it left anything in them.
  ~ClaimedFolder();

  const Missing& missing() const { return missing_; }

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

  Missing missing_;
  std::vector<std::filesystem::path> made_;  ///< the deepest first
  std::optional<Lock> lock_;
};

}  // namespace echofield::workflows
