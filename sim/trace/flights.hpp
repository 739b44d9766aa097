#pragma once

/// Follows a trace's rays through one epoch.

#include "sim/trace/depositor.hpp"
#include "sim/trace/rays.hpp"
#include "sim/trace/reflection.hpp"

namespace echofield::sim {

/// All rays take one flight at a time. Those that go on are packed into a new list, so that no lane
/// is idle.
class Flights {
 public:
  ECHOFIELD_KERNEL Flights(const Team& team, const Batch& batch, const UnitView& view)
      : team_(team),
        batch_(batch),
        view_(view),
        progress_(*view.progress),
        counts_(view.progress->epoch_tally) {}

  ECHOFIELD_KERNEL void follow() {
    const int population = progress_.population;
    team_.single([&] {
      progress_.counts_per_m = progress_.energy_per_weight / progress_.counting.energy_per_weight *
                               (kCountsPerWeight / view_.receivers.radius_m);
    });
    team_.each(divide_up(population, kLanes), [&](int pack) {
      const RayPack rays = RayPack::of(view_.rays(), pack * kLanes);
      append(view_.list(0), counts_.going_on, rays,
             first_lanes(population - pack * kLanes) & lanes_going_on(rays));
    });
    Depositor depositor(batch_, view_);
    for (int step = 0; next_list() > 0; ++step) {
      const Dice dice(epoch_random(view_).stream(step), step + 5 * progress_.epoch);
      team_.each(divide_up(static_cast<int>(counts_.flying), kPacks * kLanes), [&](int block) {
        // A GPU's thread deposits at once, and should not hold registers for it.
        if constexpr (kGpuLayout) {
          Depositor own(batch_, view_);
          fly(step, dice, block, own);
        } else {
          fly(step, dice, block * kPacks * kLanes, depositor);
        }
      });
    }
    depositor.finish();
  }

 private:
  /// Packs that a thread takes through each stage together, since a pack's stages wait on each
  /// other.
  static constexpr int kPacks = kGpuLayout ? 1 : 4;
  /// Ends a ray that is caught in a crack. An epoch is at most some tens of mean free paths.
  static constexpr int kMostSteps = 100'000;
  /// Below this a ray leaves nothing in any count.
  static constexpr float kLeastWeight = 1e-16F;

  /// Returns how many rays are in it.
  ECHOFIELD_KERNEL std::int64_t next_list() {
    team_.single([&] {
      counts_.flying = counts_.going_on;
      counts_.going_on = 0;
      const std::int64_t lanes = team_.width() * kLanes;
      progress_.outcome.segments += counts_.flying;
      progress_.outcome.slots += divide_up(counts_.flying, lanes) * lanes;
    });
    return counts_.flying;
  }

  static ECHOFIELD_KERNEL void append(const RayList& list, std::int64_t& count, const RayPack& rays,
                                      std::uint32_t lanes) {
    if (lanes == 0) return;
    list.store(rays, lanes, static_cast<int>(Team::add<std::int64_t>(count, count_bits(lanes))));
  }

  ECHOFIELD_KERNEL std::uint32_t lanes_going_on(const RayPack& rays) const {
    Lanes heaviest = rays.weight[0];
    ECHOFIELD_UNROLL_LANES
    for (int band = 1; band < kBands; ++band) heaviest = max(heaviest, rays.weight[band]);
    return lanes_at_most(kLeastWeight, heaviest) & ~lanes_at_most(progress_.end_m, rays.length_m);
  }

  ECHOFIELD_KERNEL void fly(int step, const Dice& dice, int first, Depositor& depositor) {
    const int count = min(static_cast<int>(counts_.flying) - first, kPacks * kLanes);
    const int packs = kGpuLayout ? 1 : divide_up(count, kLanes);
    const auto lanes = [&](int pack) { return first_lanes(count - pack * kLanes); };
    RayPack rays[kPacks];
    std::uint32_t through[kPacks];
    Hits hits[kPacks];
    for (int pack = 0; pack < packs; ++pack) {
      rays[pack] = view_.list(step % 2).load(first + pack * kLanes);
      through[pack] = 0;
      if (step == 0 && progress_.epoch == 0) continue;
      rays[pack].triangle =
          select(Ints::iota() < count - pack * kLanes, rays[pack].triangle, Ints(0));
      through[pack] = leave_surfaces(view_.room, view_.images.tree(), progress_.band_importance,
                                     dice, lanes(pack), rays[pack]);
    }
    for (int pack = 0; pack < packs; ++pack)
      hits[pack] = view_.room.next_hits(rays[pack].position, rays[pack].direction, lanes(pack));
    for (int pack = 0; pack < packs; ++pack) {
      hits[pack].distance_m = min(hits[pack].distance_m, Lanes(view_.room.diagonal_m));
      depositor.add(rays[pack], hits[pack].distance_m, lanes(pack));
      const std::uint32_t missed = lanes(pack) & lanes_of(hits[pack].triangle);
      if (missed != 0) lose(rays[pack], missed, through[pack]);
      land(rays[pack], hits[pack]);
      if (step == kMostSteps) rays[pack].weight = {};
      const std::uint32_t going_on = lanes(pack) & lanes_going_on(rays[pack]);
      append(view_.list(1 - step % 2), counts_.going_on, rays[pack], going_on);
      append(view_.list(2), counts_.landed, rays[pack], lanes(pack) & ~going_on);
    }
    depositor.deposit_if_full();
  }

  /// What was transmitted out of the building is no leak.
  ECHOFIELD_KERNEL void lose(RayPack& rays, std::uint32_t lanes, std::uint32_t through) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = first_bit(lanes);
      Bands weight = 0;
      for (int band = 0; band < kBands; ++band) {
        weight.set(band, rays.weight[band][lane]);
        rays.weight[band].set(lane, 0);
      }
      if ((through >> lane & 1) != 0) continue;
      Team::add<std::int64_t>(progress_.outcome.leaked_rays, 1);
      add_to(counts_.leaked_weight, weight * kCountsPerWeight);
    }
  }

  ECHOFIELD_KERNEL void land(RayPack& rays, const Hits& hits) const {
    rays.triangle = max(hits.triangle, Ints(0));
    const FacetPack facets(view_.room, rays.triangle);
    const BandLanes kept = facets.of_surfaces(view_.room, &Surface::kept);
    ECHOFIELD_UNROLL_LANES
    for (int band = 0; band < kBands; ++band) rays.weight[band] *= kept[band];
    rays.position = rays.position.plus(
        rays.direction, view_.room.short_of(hits.distance_m, rays.direction.dot(facets.normal)));
    rays.length_m += hits.distance_m;
  }

  const Team& team_;
  const Batch& batch_;
  const UnitView& view_;
  Progress& progress_;
  EpochTally& counts_;
};

}  // namespace echofield::sim
