#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workflows/library/simulate/work_plan.hpp"
#include "workflows/runtime/counters.hpp"

namespace echofield::workflows {

/// What a rank would gain by joining a shard: its share of the units that nobody has taken.
inline double worth_of_helping(std::int64_t untaken_units, int members) {
  return static_cast<double>(untaken_units) / (members + 1);
}

/// Which rank of a node traces which units. A shard belongs to the rank that was given it, but
/// those that are given no more take some of its units, and so become its members.
class TraceBoard {
 public:
  /// Some units of a shard, counted from its first.
  struct Taken {
    std::int64_t shard, first, count;
  };

  /// The node's ranks construct it together. `plan` must outlive it.
  TraceBoard(const Ranks& node, const WorkPlan& plan, std::optional<std::int64_t> first_shard);

  /// The first units of a shard that this rank was given, which nobody else can take.
  Taken open(std::int64_t shard);
  std::optional<Taken> take(std::int64_t shard);
  /// From the shard of this node that is most worth helping with.
  std::optional<Taken> take_any();

  /// A member says how many units it took, once it can take no more, and sleeps until the others
  /// have. It gets all the members. `meanwhile` is called often.
  std::vector<int> leave(std::int64_t shard, std::int64_t units,
                         const std::function<void()>& meanwhile);

 private:
  std::int64_t units_of(std::int64_t shard) const { return plan_.shards()[shard].units; }
  std::int64_t step_of(std::int64_t shard) const;

  const WorkPlan& plan_;
  int rank_, size_;
  SharedCounters taken_;     ///< units, by shard
  SharedCounters finished_;  ///< likewise
  SharedCounters joined_;    ///< by rank: one more than the number of its last shard
};

}  // namespace echofield::workflows
