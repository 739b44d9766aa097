#pragma once

/// A team's work on its trace's rays between epochs. It splits them where they are scarce and thins
/// them where they are plenty, so that a quiet, far room is known as well as the source's own.

#include "sim/geometry/directions.hpp"
#include "sim/trace/counting.hpp"
#include "sim/trace/rays.hpp"

namespace echofield::sim {

ECHOFIELD_KERNEL void emit(const Team& team, const UnitView& view) {
  const int count = view.progress->population;
  const std::uint64_t bits = epoch_random(view).bits();
  team.each(count, [&, rays = view.rays()](int number) {
    const Vec3f direction = spiral_direction(
        number, count, static_cast<float>(bits >> 40) * 0x1p-24F, static_cast<std::uint32_t>(bits));
    rays[number] = {view.directivity.energy(direction) * (1 / static_cast<float>(count)),
                    view.emitter.as<float>(),
                    0,
                    direction,
                    -1,
                    0,
                    0,
                    view.reciprocal ? cell_of(direction) : 0};
  });
}

/// Puts the rays that have landed to rest, finds their zones, and sums all rays' weights by zone.
ECHOFIELD_KERNEL void count_in(const Team& team, const UnitView& view) {
  EpochTally& counts = view.progress->epoch_tally;
  const Zones& zones = *view.receivers.zones;
  Ray* rays = view.rays();
  const auto landed = static_cast<int>(counts.landed);
  team.each(divide_up(landed, kLanes), [&](int pack) {
    const RayPack own = view.list(2).load(pack * kLanes);
    const int count = min(landed - pack * kLanes, kLanes);
    const Ints in_use = Ints::iota() < count;
    std::int32_t numbers[kLanes], own_zones[kLanes];
    select(in_use, own.number, Ints(view.budget.emitted)).store(numbers);  // a spare place
    own.put([&](int lane) -> Ray& { return rays[numbers[lane]]; });
    const auto furthest_m =
        static_cast<std::int32_t>(highest(select(in_use, own.length_m, Lanes(0)))) + 1;
    if (furthest_m > counts.furthest_m) atomic_max(counts.furthest_m, furthest_m);
    if (zones.count == 1) return;
    for (int lane = 0; lane < kLanes; ++lane) own_zones[lane] = rays[numbers[lane]].zone;
    const auto blocked = [&](const auto& from, const auto& to, std::uint32_t lanes) {
      return view.room.is_sealed_shoebox ? 0 : view.room.blocked(from, to, lanes);
    };
    zones.find(own.position, Ints::load(own_zones), first_lanes(count), blocked).store(own_zones);
    for (int lane = 0; lane < count; ++lane) rays[numbers[lane]].zone = own_zones[lane];
  });
  team.each(view.progress->population, [&](int number) {
    add_to(counts.zone_weight[rays[number].zone], rays[number].weight * kCountsPerWeight);
  });
}

/// Systematic resampling (Kitagawa 1996): a comb with a random offset is laid over the summed
/// importances, and each tooth is a child of the ray under it. Every ray keeps its expected energy.
/// Importances are integers, so that the team's width does not change their sums.
ECHOFIELD_KERNEL void resample(const Team& team, const UnitView& view) {
  constexpr int kUnasked = kGpuLayout ? 0 : 2;
  constexpr float kMostChildren = 64, kStepsPerChild = 0x1p16F;
  Progress& progress = *view.progress;
  const Ray* parents = view.rays();
  Ray* children = view.other_rays();
  std::int32_t* importances = view.population.importances;
  std::int64_t* before = view.population.importance_before;
  const int width = team.width(), count = progress.parents, run = divide_up(count, width);

  team.each(width, [&](int thread) {
    std::int64_t total = 0;
    for (int number = thread * run; number < min(thread * run + run, count); ++number) {
      const Ray& ray = parents[number];
      const float deserved = min(
          sum(ray.weight * progress.rescale * progress.zones[ray.zone].importance), kMostChildren);
      importances[number] =
          static_cast<std::int32_t>(deserved * kStepsPerChild) + int{deserved > 0};
      total += importances[number];
    }
    before[thread + 1] = total;
  });
  team.single([&] {
    before[0] = 0;
    for (int thread = 0; thread < width; ++thread) before[thread + 1] += before[thread];
  });
  team.each(width, [&](int thread) {
    const std::int64_t total = before[width];
    const int population = progress.population;
    const double teeth_per_step = population / static_cast<double>(total);
    const auto teeth_in = [&, offset = progress.comb_offset](std::int64_t steps) {
      const auto teeth = static_cast<int>(static_cast<double>(steps) * teeth_per_step + offset);
      return steps == total ? population : min(teeth, population);
    };
    const Bands rescale = progress.rescale * static_cast<float>(1 / teeth_per_step);
    std::int64_t steps = before[thread];
    int child = teeth_in(steps);
    for (int number = thread * run; number < min(thread * run + run, count); ++number) {
      const int end = teeth_in(steps += importances[number]);
      const Ray& parent = parents[number];
      Bands weight =
          parent.weight * rescale * (1 / static_cast<float>(max(importances[number], 1)));
      weight = select(weight > 1e-20F, weight, Bands(0));  // no denormal numbers
      const auto bear = [&](int place) {
        children[place] = parent;
        children[place].weight = weight;
      };
      // A CPU spares itself the branch for two children, and a later parent mends any excess.
      for (int i = 0; i < kUnasked; ++i) bear(child++);
      while (child < end) bear(child++);
      child = end;
    }
  });
  team.single([&] { progress.turn = 1 - progress.turn; });
}

}  // namespace echofield::sim
