#include "workflows/tasks/scaling/projection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

#include "sim/core/random.hpp"
#include "workflows/datasets/trace_board.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {
namespace {

constexpr int kNodeRanks = 64;

/// The work queue and the nodes' trace boards, with a clock in place of the work.
class Play {
 public:
  Play(const WorkPlan& plan, std::span<const double> unit_s, int ranks, double write_s)
      : plan_(plan),
        unit_s_(unit_s),
        write_s_(write_s),
        nodes_(divide_up(ranks, kNodeRanks)),
        shards_(plan.shards().size()),
        joined_(ranks, -1) {
    for (int rank = 0; rank < ranks; ++rank) find_work(rank, 0);
  }

  /// When the last shard is written.
  double run() {
    double now_s = 0;
    while (!events_.empty()) {
      const auto [at_s, rank, has_traced] = events_.top();
      events_.pop();
      now_s = at_s;
      has_traced ? go_on(rank, now_s) : find_work(rank, now_s);
    }
    return now_s;
  }

 private:
  struct Shard {
    std::int64_t taken = 0, finished = 0;
    std::vector<int> members;
  };
  using Event = std::tuple<double, int, bool>;

  std::int64_t untaken(std::int64_t shard) const {
    return plan_.shards()[shard].units - shards_[shard].taken;
  }

  void trace(int rank, std::int64_t shard, double now_s) {
    if (std::exchange(joined_[rank], shard) != shard) shards_[shard].members.push_back(rank);
    const std::int64_t unit = plan_.shards()[shard].first_unit + shards_[shard].taken++;
    events_.emplace(now_s + unit_s_[unit], rank, true);
  }

  void go_on(int rank, double now_s) {
    const std::int64_t number = joined_[rank];
    const PlannedShard& planned = plan_.shards()[number];
    Shard& shard = shards_[number];
    if (++shard.finished < planned.units) {
      if (untaken(number) > 0) trace(rank, number, now_s);
      return;
    }
    const double rows_each =
        static_cast<double>(planned.rows.count) / static_cast<double>(shard.members.size());
    for (const int member : shard.members)
      events_.emplace(now_s + write_s_ * rows_each, member, false);
  }

  /// Ranks are numbered in the order of the first deal, so a node has every `nodes_`-th.
  void find_work(int rank, double now_s) {
    if (next_shard_ < std::ssize(shards_)) return trace(rank, next_shard_++, now_s);
    std::pair<double, std::int64_t> best{0, 0};
    for (std::size_t other = rank % nodes_; other < joined_.size(); other += nodes_) {
      const std::int64_t shard = joined_[other];
      if (shard < 0) continue;
      const auto members = static_cast<int>(shards_[shard].members.size());
      best = std::max(best, {worth_of_helping(untaken(shard), members), shard});
    }
    if (best.first > 0) trace(rank, best.second, now_s);
  }

  const WorkPlan& plan_;
  std::span<const double> unit_s_;
  double write_s_;
  int nodes_;
  std::vector<Shard> shards_;
  std::vector<std::int64_t> joined_;
  std::int64_t next_shard_ = 0;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
};

/// The expected largest of so many standard normal values.
double expected_largest(int count) {
  constexpr double kStep = 0.01;
  double mean = 0, below = 0;
  for (int step = -800; step <= 800; ++step) {
    const double all_below = std::pow(std::erfc(-(step + 0.5) * kStep / std::sqrt(2)) / 2, count);
    mean += step * kStep * (all_below - std::exchange(below, all_below));
  }
  return mean;
}

}  // namespace

std::vector<double> draw_unit_seconds(const WorkPlan& plan, std::span<const UnitCost> sample) {
  Random random(1);
  std::vector<double> seconds;
  double row_s = 0;
  for (std::int64_t index = 0, scene = -1; index < plan.unit_count(); ++index) {
    const PlannedUnit unit = plan.unit(index);
    if (std::exchange(scene, unit.scene) != unit.scene) {
      const UnitCost& drawn = sample[random.below(sample.size())];
      row_s = drawn.seconds / static_cast<double>(drawn.rows);
    }
    seconds.push_back(row_s * static_cast<double>(unit.rows.count));
  }
  const double scale = per_row(sample, &UnitCost::seconds) * static_cast<double>(plan.row_count()) /
                       std::reduce(seconds.begin(), seconds.end());
  for (double& each : seconds) each *= scale;
  return seconds;
}

io::ScalingRow project_simulation(const WorkPlan& plan, std::span<const double> unit_s, int ranks,
                                  const Overheads& overheads) {
  const auto rows = static_cast<double>(plan.row_count());
  const double sizing_s = overheads.size_s * static_cast<double>(plan.unit_count());
  const double alone_s = overheads.index_alone_s * static_cast<double>(plan.shards().size());
  const double seconds = overheads.start_s + (sizing_s + overheads.index_s * rows) / ranks +
                         Play(plan, unit_s, ranks, overheads.write_s).run() + alone_s;
  const double compute =
      (overheads.start_s + sizing_s + std::reduce(unit_s.begin(), unit_s.end())) /
      (ranks * seconds);
  const double io = ((overheads.write_s + overheads.index_s) * rows + alone_s) / (ranks * seconds);
  return {"simulate",
          "",
          "projected",
          ranks,
          plan.row_count(),
          seconds,
          {compute, std::max(1 - compute - io, 0.0), 0, io},
          compute + io};
}

io::ScalingRow project_training(const io::ScalingRow& alone, const io::ScalingRow& several,
                                int ranks) {
  const auto spent = [&](Activity activity) {
    return several.seconds * several.shares[static_cast<int>(activity)];
  };
  const auto ring = [](int count) { return 1 - 1.0 / count; };
  const double waiting_s =
      spent(Activity::waiting) * expected_largest(ranks) / expected_largest(several.ranks);
  const double allreduce_s = spent(Activity::allreduce) * ring(ranks) / ring(several.ranks);
  const double seconds = alone.seconds + waiting_s + allreduce_s;
  return {"train",
          "weak",
          "projected",
          ranks,
          alone.work * ranks,
          seconds,
          {alone.seconds / seconds, std::max(waiting_s, 0.0) / seconds, allreduce_s / seconds, 0},
          alone.seconds / seconds};
}

}  // namespace echofield::workflows
