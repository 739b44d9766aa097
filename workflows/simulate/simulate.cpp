#include "workflows/simulate/simulate.hpp"

#include <algorithm>

#include "io/dataset/index.hpp"
#include "sim/core/error.hpp"
#include "workflows/ranks/counters.hpp"
#include "workflows/ranks/forks.hpp"
#include "workflows/ranks/progress.hpp"
#include "workflows/ranks/wait.hpp"
#include "workflows/simulate/folder.hpp"
#include "workflows/simulate/shard_maker.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

Plan plan_of(const Job& job) {
  std::vector<sim::SceneSize> sizes(job.scene_count());
  for (std::int64_t scene = 0; scene < job.scene_count(); ++scene) sizes[scene] = job.size(scene);
  return Plan(std::move(sizes));
}

Workload workload_of(const Plan& plan, std::span<const std::int64_t> shards) {
  Workload work{std::ssize(shards)};
  for (const std::int64_t shard : shards) {
    work.units += plan.shards()[shard].units;
    work.rows += plan.shards()[shard].rows.count;
  }
  return work;
}

/// Splits a node's ranks evenly into groups of about `size`.
Ranks form_group(const Ranks& node, int size) {
  if (size == 1) return {};
  const int groups = (node.size() + size - 1) / size;
  return node.split(node.rank() * groups / node.size());
}

constexpr bool kOnCpu = device::kKind == device::Kind::cpu;

/// The shards of each ticket: one on a CPU. A GPU gets as many as fill it, but leaves the other
/// ranks their share.
std::vector<std::span<const std::int64_t>> lots_of(const Plan& plan,
                                                   std::span<const std::int64_t> shards,
                                                   int ranks) {
  const std::int64_t units = workload_of(plan, shards).units;
  const auto full = kOnCpu ? 1
                           : std::min<std::int64_t>(sim::Tracer::preferred_units(),
                                                    divide_up<std::int64_t>(units, ranks));
  std::vector<std::span<const std::int64_t>> lots;
  while (!shards.empty()) {
    std::size_t count = 0;
    for (std::int64_t taken = 0; taken < full && count < shards.size(); ++count) {
      taken += plan.shards()[shards[count]].units;
    }
    lots.push_back(shards.first(count));
    shards = shards.subspan(count);
  }
  return lots;
}

/// What the groups of one run share.
struct Run {
  const Job& job;
  const Plan& plan;
  const fs::path& folder;
  const std::vector<std::span<const std::int64_t>>& lots;
  Tickets& tickets;

  /// Makes shards until none is left. A group that fails stops the others at their next shard.
  void make_shards(const Ranks& group, const ShardMaker::Tick& tick) const {
    std::optional<ShardMaker> maker;
    try {
      maker.emplace(job, plan, folder, group, tick);
      for (std::int64_t rows_made = 0;;) {
        const std::int64_t ticket =
            group.broadcast_value(group.is_root() ? tickets.take(rows_made).value_or(-1) : 0);
        if (ticket < 0) break;
        if (kOnCpu) {
          maker->make(lots[ticket].front());
        } else {
          maker->make_together(lots[ticket]);
        }
        rows_made = workload_of(plan, lots[ticket]).rows;
      }
    } catch (const std::exception&) {
      if (group.is_root()) tickets.cancel();
      throw;
    }
    maker->finish();
  }
};

void make_missing(const Job& job, const Plan& plan, const fs::path& folder,
                  const std::vector<std::int64_t>& shards, const Ranks& ranks,
                  const SimulateOptions& options) {
  const Workload work = workload_of(plan, shards);
  const Ranks node = ranks.node();
  const Ranks group =
      form_group(node, kOnCpu ? group_size(ranks.size(), work.shards, work.units) : 1);
  const auto lots = lots_of(plan, shards, ranks.size());
  std::int64_t group_count = group.is_root() ? 1 : 0;
  ranks.allreduce(std::span(&group_count, 1));
  Tickets tickets(
      ranks, std::ssize(lots),
      node.size() == ranks.size() ? Tickets::Through::memory : Tickets::Through::messages);
  const Run run{job, plan, folder, lots, tickets};

  const auto processes =
      ranks.size() > 1 ? 1 : std::clamp<std::int64_t>(options.processes, 1, work.shards);
  Forks forks(static_cast<int>(processes - 1),
              [&] { run.make_shards(Ranks(), [](std::int64_t) {}); });

  const std::int64_t rows_before = plan.row_count() - work.rows;
  Progress progress("responses", plan.row_count(), ranks.is_root() ? options.progress : nullptr,
                    rows_before);
  const auto tick = [&](std::int64_t rows_in_hand) {
    tickets.serve();
    progress.update(rows_before + tickets.work_done() + rows_in_hand);
  };
  // Rank 0 answers and reports until the last group is done, even if its own has failed.
  const auto see_out = [&] {
    if (!ranks.is_root()) return;
    wait_until([&] {
      tick(0);
      return forks.poll() && tickets.ranks_finished() >= group_count;
    });
  };

  ranks.together([&] {
    try {
      run.make_shards(group, [&](std::int64_t rows_in_hand) {
        tick(rows_in_hand);
        forks.poll();
        if (forks.failure()) forks.failure()->raise();
      });
    } catch (const std::exception&) {
      see_out();
      throw;
    }
    see_out();
    if (forks.failure()) forks.failure()->raise();
  });
}

}  // namespace

Workload work_left(const Job& job, const fs::path& folder) {
  const Plan plan = plan_of(job);
  return workload_of(plan, survey(folder, provenance_of(job), plan).shards);
}

Workload simulate(const Job& job, const fs::path& folder, const Ranks& ranks,
                  const SimulateOptions& options) {
  const Plan plan = ranks.together([&] { return plan_of(job); });
  const io::Provenance provenance = provenance_of(job);
  std::string first_fingerprint = provenance.fingerprint;
  ranks.broadcast(first_fingerprint);
  ranks.together([&] {
    if (provenance.fingerprint == first_fingerprint) return;
    throw InputError("the ranks have read different jobs; they must all see the same files");
  });

  std::optional<ClaimedFolder> claimed;
  std::vector<std::int64_t> shards;
  ranks.on_root([&] { shards = claimed.emplace(folder, provenance, plan).missing().shards; });
  ranks.broadcast(shards);

  if (!shards.empty()) make_missing(job, plan, folder, shards, ranks, options);
  ranks.on_root([&] {
    if (claimed->missing().index) io::write_index(folder, provenance, std::ssize(plan.shards()));
  });
  return workload_of(plan, shards);
}

}  // namespace echofield::workflows
