#pragma once

#include <cstdint>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "sim/generate/apartment.hpp"
#include "sim/trace/tracer.hpp"

namespace echofield::workflows {

/// One source and a run of its scene's receivers, or a run of sources and all the receivers.
struct PlannedUnit {
  std::int64_t scene = 0;
  std::int64_t source = 0;
  std::int64_t first_receiver = 0;
  io::RowRange rows;
  std::int64_t sources = 1;

  /// For the tracer.
  sim::Unit in(std::shared_ptr<const sim::Scene> made) const {
    return {std::move(made),
            scene,
            source,
            first_receiver,
            static_cast<int>(rows.count / sources),
            static_cast<int>(sources)};
  }
};

/// A run of whole units.
struct PlannedShard {
  std::int64_t first_unit = 0;
  std::int64_t units = 0;
  io::RowRange rows;
};

/// How a job is cut into units of work and into shards. It follows from the sizes of the scenes
/// alone, never from the ranks, and holds nothing for each unit.
class WorkPlan {
 public:
  enum class Reciprocity { where_faster, never };

  explicit WorkPlan(std::vector<sim::SceneSize> sizes,
                    Reciprocity reciprocity = Reciprocity::where_faster);

  std::int64_t row_count() const { return first_rows_.back(); }
  std::int64_t unit_count() const { return first_units_.back(); }
  PlannedUnit unit(std::int64_t index) const;
  const std::vector<PlannedShard>& shards() const { return shards_; }

 private:
  /// Into how many runs the sources are cut, or 0 if each is traced alone.
  std::int64_t source_runs(const sim::SceneSize& size) const;
  void cut_shards();

  Reciprocity reciprocity_;
  std::vector<sim::SceneSize> sizes_;
  std::vector<std::int64_t> first_rows_{0};   ///< of each scene, and then the end
  std::vector<std::int64_t> first_units_{0};  ///< likewise
  std::vector<PlannedShard> shards_;
};

inline WorkPlan::Reciprocity reciprocity_for(const sim::Settings& settings) {
  return settings.directivity ? WorkPlan::Reciprocity::never : WorkPlan::Reciprocity::where_faster;
}

}  // namespace echofield::workflows
