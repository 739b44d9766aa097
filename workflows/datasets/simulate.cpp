#include "workflows/datasets/simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/text/numbers.hpp"
#include "sim/core/error.hpp"
#include "workflows/datasets/shard_maker.hpp"
#include "workflows/datasets/shard_stream.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/counters.hpp"
#include "workflows/runtime/forks.hpp"
#include "workflows/runtime/progress.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/wait.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

Workload workload_of(const WorkPlan& plan, std::span<const std::int64_t> shards) {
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

/// What the groups of one run share.
struct Run {
  const ShardTarget& target;
  const std::vector<std::int64_t>& shards;
  WorkQueue& queue;
  int cores;  ///< of each rank

  /// Makes shards until none is left. A group that fails, or is asked to stop, stops the others at
  /// their next shard.
  void make_shards(const Ranks& group, const Tick& tick) const {
    std::optional<ShardMaker> maker;
    std::optional<ShardStream> stream;
    try {
      if (kOnCpu) maker.emplace(target, group, tick);
      if (!kOnCpu) stream.emplace(target, cores);
      for (std::int64_t rows_made = 0;;) {
        std::array<std::int64_t, 1> stops{stop_requested() ? 1 : 0};
        group.allreduce(stops);
        std::int64_t item = -1;
        if (group.is_root() && stops[0] > 0) queue.cancel(rows_made);
        if (group.is_root() && stops[0] == 0) item = queue.take(rows_made).value_or(-1);
        item = group.broadcast_value(item);
        if (item < 0) break;
        if (maker) maker->make(shards[item]);
        if (stream) stream->start(shards[item]);
        if (stream) tick(0);
        rows_made = target.plan.shards()[shards[item]].rows.count;
      }
    } catch (const std::exception&) {
      if (group.is_root()) queue.cancel();
      throw;
    }
    if (stream) stream->finish();
  }
};

void make_missing(const Job& job, const WorkPlan& plan, const fs::path& folder,
                  const std::vector<std::int64_t>& shards, const Ranks& ranks,
                  const SimulateOptions& options) {
  const Workload work = workload_of(plan, shards);
  const Ranks node = ranks.node();
  const Ranks group =
      form_group(node, kOnCpu ? group_size(ranks.size(), work.shards, work.units) : 1);
  std::int64_t group_count = group.is_root() ? 1 : 0;
  ranks.allreduce(std::span(&group_count, 1));
  WorkQueue queue(
      ranks, std::ssize(shards),
      node.size() == ranks.size() ? WorkQueue::Through::memory : WorkQueue::Through::messages);
  const ShardTarget target{job, plan, provenance_of(job), folder};
  const Run run{target, shards, queue, kOnCpu ? 1 : allowed_cores(node) / node.size()};

  const auto processes =
      ranks.size() > 1 ? 1 : std::clamp<std::int64_t>(options.processes, 1, work.shards);
  Forks forks(static_cast<int>(processes - 1),
              [&] { run.make_shards(Ranks(), [](std::int64_t) {}); });

  std::int64_t rows = 0;
  for (std::int64_t shard = 0; shard < std::ssize(plan.shards()); ++shard) {
    if (options.part.owns(shard)) rows += plan.shards()[shard].rows.count;
  }
  const std::int64_t rows_before = rows - work.rows;
  Progress progress("responses", rows, ranks.is_root() ? options.progress : nullptr, rows_before);
  const auto tick = [&](std::int64_t rows_in_hand) {
    if (stop_requested()) queue.close();
    queue.serve();
    progress.update(rows_before + queue.work_done() + rows_in_hand);
  };
  // Rank 0 answers and reports until the last group is done, even if its own has failed.
  const auto serve_until_done = [&] {
    if (!ranks.is_root()) return;
    wait_until([&] {
      tick(0);
      return forks.poll() && queue.ranks_finished() >= group_count;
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
      serve_until_done();
      throw;
    }
    serve_until_done();
    if (forks.failure()) forks.failure()->raise();
    if (!ranks.is_root() || queue.work_done() == work.rows) return;
    throw Interrupted(fmt::format(
        "{}: stopped with {} of {} responses made; run the same command to go on", folder.string(),
        io::with_commas(rows_before + queue.work_done()), io::with_commas(rows)));
  });
}

}  // namespace

Job load_job(const std::string& path_or_recipe, std::span<const std::string> overrides,
             const Ranks& ranks) {
  const Job job = ranks.together([&] { return Job(Job::read(path_or_recipe, overrides)); });
  std::vector<BandValues> absorptions;
  ranks.on_root([&] { absorptions = job.fit_absorptions(); });
  ranks.broadcast(absorptions);
  return ranks.together([&] { return job.with_absorptions(absorptions); });
}

WorkPlan plan_of(const Job& job, const Ranks& ranks) {
  const auto size_of = [&](std::int64_t scene, auto& sizes) { sizes.push_back(job.size(scene)); };
  return WorkPlan(ranks.gather<sim::SceneSize>(job.scene_count(), size_of),
                  reciprocity_for(job.settings()));
}

Workload work_left(const Job& job, const fs::path& folder, Part part) {
  const WorkPlan plan = plan_of(job);
  return workload_of(plan, absent_shards(folder, provenance_of(job), plan, part));
}

Simulated simulate(const Job& job, const fs::path& folder, const Ranks& ranks,
                   const SimulateOptions& options) {
  const io::Provenance provenance = ranks.together([&] { return provenance_of(job); });
  std::string first_fingerprint = provenance.fingerprint;
  ranks.broadcast(first_fingerprint);
  ranks.together([&] {
    if (provenance.fingerprint == first_fingerprint) return;
    throw InputError("the ranks have read different jobs; they must all see the same files");
  });

  const WorkPlan plan = plan_of(job, ranks);
  ClaimedFolder claimed(folder, provenance, plan, ranks, options.part);
  if (!claimed.missing().empty())
    make_missing(job, plan, folder, claimed.missing(), ranks, options);
  return {workload_of(plan, claimed.missing()), claimed.finish()};
}

}  // namespace echofield::workflows
