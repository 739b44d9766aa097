#include "workflows/datasets/trace_board.hpp"

#include <algorithm>
#include <map>

#include "workflows/runtime/wait.hpp"

namespace echofield::workflows {

TraceBoard::TraceBoard(const Ranks& node, const WorkPlan& plan,
                       std::optional<std::int64_t> first_shard)
    : plan_(plan),
      rank_(node.rank()),
      size_(node.size()),
      taken_(node, plan.shards().size()),
      finished_(node, plan.shards().size()),
      joined_(node, node.size()) {
  // A rank without a first shard must not look for one to help with before they are open.
  if (first_shard) open(*first_shard);
  node.barrier();
}

std::int64_t TraceBoard::step_of(std::int64_t shard) const {
  return std::clamp<std::int64_t>(units_of(shard) / size_, 1,
                                  static_cast<std::int64_t>(sim::Tracer::preferred_units()));
}

TraceBoard::Taken TraceBoard::open(std::int64_t shard) {
  if (joined_[rank_] != shard + 1) {
    taken_[shard] = step_of(shard);
    joined_[rank_] = shard + 1;
  }
  return {shard, 0, step_of(shard)};
}

std::optional<TraceBoard::Taken> TraceBoard::take(std::int64_t shard) {
  const std::int64_t first = taken_[shard].fetch_add(step_of(shard));
  if (first >= units_of(shard)) return std::nullopt;
  joined_[rank_] = shard + 1;
  return Taken{shard, first, std::min(step_of(shard), units_of(shard) - first)};
}

std::optional<TraceBoard::Taken> TraceBoard::take_any() {
  for (;;) {
    std::map<std::int64_t, int> members;
    for (int rank = 0; rank < size_; ++rank) {
      if (const std::int64_t shard = joined_[rank] - 1; shard >= 0) ++members[shard];
    }
    std::pair<double, std::int64_t> best{0, 0};
    for (const auto& [shard, count] : members)
      best = std::max(best, {worth_of_helping(units_of(shard) - taken_[shard], count), shard});
    if (best.first == 0) return std::nullopt;
    if (const auto taken = take(best.second)) return taken;
  }
}

std::vector<int> TraceBoard::leave(std::int64_t shard, std::int64_t units,
                                   const std::function<void()>& meanwhile) {
  finished_[shard] += units;
  wait_until([&] {
    meanwhile();
    return finished_[shard] == units_of(shard);
  });
  // None of them moves on before all have met to write it.
  std::vector<int> members;
  for (int rank = 0; rank < size_; ++rank) {
    if (joined_[rank] == shard + 1) members.push_back(rank);
  }
  return members;
}

}  // namespace echofield::workflows
