#include "sim/trace/convergence.hpp"
#include "sim/trace/flights.hpp"
#include "sim/trace/planner.hpp"
#include "sim/trace/population.hpp"

namespace echofield::sim {
namespace {

struct RayTracer {
  /// Counts are flushed, and given a new scale, when energy has fallen to this. Only integers need
  /// it.
  static constexpr float kFlushBelow = kGpuLayout ? 1.0F / 64 : 0;
  /// Floats lose small additions once they hold too many.
  static constexpr int kRoundsPerFlush = kGpuLayout ? 1 : 64;

  Batch batch;
  Horizon horizon;
  Definitions definitions;
  Stint stint;
  Outcome* outcomes;
  std::int64_t* ended;

  ECHOFIELD_KERNEL void operator()(const Team& team) const {
    const UnitView& view = batch.units[team.number()];
    Progress& progress = *view.progress;
    if (view.is_new) {
      team.single([&] { memset(static_cast<void*>(&progress), 0, sizeof(progress)); });
      start_tally(team, view);
    }
    team.single([&] { progress.last_segment = progress.outcome.segments + stint.most_segments; });
    do {
      advance(team, view);
      team.single([&] {
        const bool done =
            progress.outcome.finished || progress.outcome.segments >= progress.last_segment;
        const std::int64_t left = batch.unit_count - atomic_add(*ended, std::int64_t{done});
        progress.paused = done || left < stint.fewest_traces;
        outcomes[team.number()] = progress.outcome;
      });
    } while (!progress.paused);
  }

  /// By one epoch.
  ECHOFIELD_KERNEL void advance(const Team& team, const UnitView& view) const {
    Progress& progress = *view.progress;
    const EpochPlanner planner{batch, view, horizon, progress};
    if (progress.population == 0) {
      team.single([&] { planner.start_round(); });
      emit(team, view);
    } else {
      resample(team, view);
    }
    Flights(team, batch, view).follow();
    count_in(team, view);
    team.single([&] { planner.end_epoch(); });

    const bool round_over = progress.population == 0;
    const Bands fallen = progress.energy_per_weight / progress.counting.energy_per_weight;
    if (round_over ? progress.outcome.rounds % kRoundsPerFlush == 0
                   : lowest(select(fallen > 0.0F, fallen, Bands(1))) < kFlushBelow)
      flush_all(team, view);
    if (!round_over) return;
    Convergence(team, batch, view).check();
    if (!progress.outcome.finished) return;
    if (progress.counting.to_m > 0) flush_all(team, view);
    team.each(view.receivers.count, [&](int slot) {
      const Arrivals arrivals = arrivals_at(batch, view, slot);
      const TallyView& tally = view.tally;
      blend(view.receivers, slot, tally.sums, kMaxBins, arrivals.bins,
            tally.sums + slot * kMaxBins);
      if (tally.cell_sums != nullptr) {
        // As wide packs, which the cells' pairs of bands are not.
        constexpr int kPacksPerSpan = kCells * kBandPairs / kWide,
                      kLength = kMaxSpans * kPacksPerSpan;
        Wide* cells = reinterpret_cast<Wide*>(tally.cell_sums);
        blend(view.receivers, slot, cells, kLength,
              divide_up(arrivals.bins, kBinsPerSpan) * kPacksPerSpan, cells + slot * kLength);
      }
      Measurer(arrivals, view.scratch[slot % team.width()].measurer)
          .measure(view.parameters[slot], definitions);
    });
  }

  ECHOFIELD_KERNEL void flush_all(const Team& team, const UnitView& view) const {
    Progress& progress = *view.progress;
    team.each(view.receivers.late.first_slot + view.receivers.late.count,
              [&](int slot) { flush(batch, view, slot, true); });
    team.single([&] {
      progress.counting = {max(progress.energy_per_weight, Bands(1e-30F)), progress.start_m, 0};
    });
  }
};

}  // namespace

void RayTracing::start(const Batch& batch, const Stint& stint) {
  outcomes_.resize(batch.unit_count);
  ended_.zero();
  launch_teams("sim::trace_rays", batch.unit_count, stint.team_width,
               RayTracer{batch, horizon_, definitions_, stint, outcomes_.data(), ended_.data()});
}

}  // namespace echofield::sim
