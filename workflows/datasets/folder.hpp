#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "io/staging/claim.hpp"
#include "workflows/datasets/indexing.hpp"
#include "workflows/library/simulate/work_plan.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// The shards that one task of a job array owns: every `count`-th.
struct Part {
  std::int64_t index = 0, count = 1;

  bool owns(std::int64_t shard) const { return shard % count == index; }
};

/// The part's shards that have no file. It opens none.
std::vector<std::int64_t> absent_shards(const std::filesystem::path& folder,
                                        const io::Provenance& provenance, const WorkPlan& plan,
                                        Part part);

/// An output folder that this run is writing to: alone, or beside the other parts of its job. Every
/// rank makes the same calls, and they fail together.
class ClaimedFolder {
 public:
  /// The ranks check the shards that are there against their checksums. It then makes the folder,
  /// and removes what is damaged or was left unfinished. A finished dataset is left as it is.
  /// Throws InputError, with nothing changed, if the folder holds another job's data, a foreign
  /// file in the way or another build's damaged dataset, is being written to, or is certain to run
  /// out of space.
  ClaimedFolder(std::filesystem::path folder, const io::Provenance& provenance,
                const WorkPlan& plan, Ranks ranks = {}, Part part = {});

  /// Removes the folders that it made, if the run failed before it left anything in them.
  ~ClaimedFolder();

  /// The shards that are to be made.
  const std::vector<std::int64_t>& missing() const { return missing_; }
  /// Once they are, writes the index, unless other parts are still to come. Returns whether the
  /// dataset is known to be whole.
  bool finish();
  const IndexTimes& index_times() const { return index_times_; }

 private:
  /// What another build began is never added to, but its finished dataset stands.
  void accept_if_whole(const std::string& other_maker);
  /// Those of the shards asked about that are missing or damaged. The ranks share the reading.
  std::vector<std::int64_t> unmade(const std::function<bool(std::int64_t)>& is_asked) const;
  bool is_made(std::int64_t shard) const;
  void claim();

  std::filesystem::path folder_;
  const io::Provenance& provenance_;
  const WorkPlan& plan_;
  Ranks ranks_;
  Part part_;
  std::vector<std::int64_t> missing_;
  IndexTimes index_times_;
  bool needs_index_ = true;
  bool is_anothers_ = false;
  std::vector<std::filesystem::path> made_;  ///< the deepest first
  std::optional<io::Claim> claim_;           ///< on the first rank
};

}  // namespace echofield::workflows
