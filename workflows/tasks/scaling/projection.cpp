#include "workflows/tasks/scaling/projection.hpp"

#include <algorithm>
#include <queue>

#include "learn/train/moments.hpp"
#include "sim/core/random.hpp"

namespace echofield::workflows {
namespace {

/// Workers that each take the next piece as soon as they are free.
class Pool {
 public:
  explicit Pool(int workers) : free_at_s_({}, std::vector<double>(workers)) {}

  void take(double seconds) {
    const double done_s = free_at_s_.top() + seconds;
    free_at_s_.pop();
    free_at_s_.push(done_s);
    end_s_ = std::max(end_s_, done_s);
  }
  double end_s() const { return end_s_; }

 private:
  std::priority_queue<double, std::vector<double>, std::greater<>> free_at_s_;
  double end_s_ = 0;
};

}  // namespace

void CostModel::fit(std::span<const UnitCost> costs) {
  learn::Moments logarithms;
  double seconds = 0, rows = 0;
  for (const UnitCost& cost : costs) {
    logarithms.add(std::log(cost.seconds / static_cast<double>(cost.rows)));
    seconds += cost.seconds;
    rows += static_cast<double>(cost.rows);
  }
  row_s = seconds / rows;
  deviation = logarithms.deviation();
}

io::ScalingRow project(const WorkPlan& plan, int ranks, const CostModel& model) {
  const int size = group_size(ranks, std::ssize(plan.shards()), plan.unit_count());
  Pool groups(ranks / size);
  Random random(1);
  double compute_s = 0;
  for (const PlannedShard& shard : plan.shards()) {
    Pool group(size);
    for (std::int64_t index = shard.first_unit; index < shard.first_unit + shard.units; ++index) {
      const double seconds = model.row_s * static_cast<double>(plan.unit(index).rows.count) *
                             std::exp(model.deviation * (random.normal() - model.deviation / 2));
      compute_s += seconds;
      group.take(seconds);
    }
    groups.take(group.end_s() + model.shard_s);
  }
  const auto shards = static_cast<double>(plan.shards().size());
  const double seconds = groups.end_s() + shards * model.serial_s;
  const double compute = compute_s / (ranks * seconds);
  const double io = shards * (model.shard_s + model.serial_s) / (ranks * seconds);
  return {"simulate",
          "",
          "projected",
          ranks,
          plan.row_count(),
          seconds,
          {compute, std::max(1 - compute - io, 0.0), 0, io},
          compute + io};
}

}  // namespace echofield::workflows
