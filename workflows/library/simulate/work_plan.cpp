#include "workflows/library/simulate/work_plan.hpp"

#include <algorithm>
#include <cmath>

#include "sim/trace/tracer.hpp"

namespace echofield::workflows {
namespace {

/// Enough for the cores of a workstation to share out evenly.
constexpr std::int64_t kUsualShards = 64;
/// h5py keeps every shard that it has read open, and a process may usually open 1,024 files.
constexpr std::int64_t kManyShards = 500;
/// Below these a shard is not worth a file.
constexpr std::int64_t kFewestRows = 256;
constexpr std::int64_t kFewestUnits = 32;
/// A shard's echograms are in memory until it is written: about 50 and 200 MB for these.
constexpr std::int64_t kUsualMostRows = 4096;
constexpr std::int64_t kMostRows = 16384;

std::int64_t units_for_each_source(const sim::SceneSize& size) {
  return divide_up<std::int64_t>(size.receivers, sim::kMaxUnitReceivers);
}

}  // namespace

WorkPlan::WorkPlan(std::vector<sim::SceneSize> sizes, Reciprocity reciprocity)
    : reciprocity_(reciprocity), sizes_(std::move(sizes)) {
  for (const sim::SceneSize& size : sizes_) {
    first_rows_.push_back(row_count() + size.sources * size.receivers);
    const std::int64_t runs = source_runs(size);
    first_units_.push_back(unit_count() +
                           (runs > 0 ? runs : size.sources * units_for_each_source(size)));
  }
  cut_shards();
}

std::int64_t WorkPlan::source_runs(const sim::SceneSize& size) const {
  constexpr std::int64_t kFewestSources = 4;
  const std::int64_t longest =
      std::min<std::int64_t>(sim::kMaxUnitReceivers, kMostRows / size.receivers);
  const bool faster = std::min(size.sources, longest) > 2 * size.receivers;
  if (reciprocity_ == Reciprocity::never || !faster || size.sources < kFewestSources) return 0;
  return divide_up(size.sources, longest);
}

PlannedUnit WorkPlan::unit(std::int64_t index) const {
  const std::int64_t scene =
      std::ranges::upper_bound(first_units_, index) - first_units_.begin() - 1;
  const std::int64_t receivers = sizes_[scene].receivers;
  if (const std::int64_t runs = source_runs(sizes_[scene]); runs > 0) {
    const std::int64_t run = index - first_units_[scene];
    const std::int64_t first = sizes_[scene].sources * run / runs;
    const std::int64_t count = sizes_[scene].sources * (run + 1) / runs - first;
    return {scene, first, 0, {first_rows_[scene] + first * receivers, count * receivers}, count};
  }
  const std::int64_t runs = units_for_each_source(sizes_[scene]);
  const std::int64_t source = (index - first_units_[scene]) / runs;
  const std::int64_t run = (index - first_units_[scene]) % runs;
  const std::int64_t first = receivers * run / runs;
  const std::int64_t end = receivers * (run + 1) / runs;
  return {scene, source, first, {first_rows_[scene] + source * receivers + first, end - first}};
}

void WorkPlan::cut_shards() {
  const std::int64_t full_rows =
      std::max(std::clamp(row_count() / kUsualShards, kFewestRows, kUsualMostRows),
               std::min(divide_up(row_count(), kManyShards), kMostRows));
  const std::int64_t full_units = std::max(divide_up(unit_count(), kUsualShards), kFewestUnits);
  PlannedShard shard;
  for (std::int64_t index = 0; index < unit_count(); ++index) {
    shard.units += 1;
    shard.rows.count += unit(index).rows.count;
    // The largest shards shrink over the last quarter of a job, so that nodes finish together.
    const double left =
        1 - static_cast<double>(shard.rows.first) / static_cast<double>(row_count());
    const auto tapered = static_cast<std::int64_t>(2 * std::sqrt(left) * kMostRows);
    const std::int64_t rows = full_rows < kMostRows ? full_rows : std::min(full_rows, tapered);
    if (shard.rows.count >= rows || shard.units >= full_units || index + 1 == unit_count()) {
      shards_.push_back(shard);
      shard = {index + 1, 0, {shard.rows.end(), 0}};
    }
  }
}

}  // namespace echofield::workflows
