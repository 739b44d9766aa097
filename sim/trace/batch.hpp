#pragma once

/// The units that are traced together, as every kernel sees them.

#include "sim/echogram/measurer.hpp"
#include "sim/source/directivity_view.hpp"
#include "sim/trace/image_tree.hpp"
#include "sim/trace/probe.hpp"
#include "sim/trace/progress.hpp"
#include "sim/trace/ray.hpp"

namespace echofield::sim {

/// How many rays a unit gets. It follows from the unit and the settings alone.
struct RayBudget {
  int emitted;    ///< in each round
  int least;      ///< the population that the late tail keeps
  float early_m;  ///< the population is whole until rays have flown this far
  float late_m;   ///< from here on, rays are collected in the late volumes
  int least_rounds, most_rounds;
  std::int64_t most_segments;  ///< no round starts once so many flights have been followed
};

struct ThreadScratch {
  Bands tail[kMaxBins];
  Measurer::Scratch measurer;
};

struct PopulationView {
  Ray* rays;     ///< two arrays: parents and children
  float* lists;  ///< three RayLists: two that take turns, and those that have landed
  std::int32_t* importances;
  std::int64_t* importance_before;  ///< by thread
  int stride;
};

/// One trace. If it is reciprocal its source is the real receiver, and its `receivers` are the real
/// sources: sound then comes from where a ray was first sent.
struct UnitView {
  RoomView room;
  ReceiversView receivers;
  Vec3d source;
  Vec3d emitter;  ///< the source, moved off any surface that it all but touches
  DirectivityView directivity;
  const Route* routes;  ///< from the source
  int route_count;
  RayBudget budget;
  std::uint64_t key;        ///< of the rays: from the seed, and the numbers of the scene and source
  std::uint64_t noise_key;  ///< of the tails: from the settings and the scene
  std::int64_t first_receiver;
  std::int64_t first_row;  ///< in the batch
  Vec3f field_point;       ///< where the source stands in the tails' sound field
  bool directs_tail;
  bool reciprocal;
  bool is_new;  ///< no ray of it has been followed yet

  // Its Workspace.
  ImageSourcesView images{};
  TallyView tally{};
  PopulationView population{};
  Progress* progress = nullptr;
  ProbeReceiver* probes = nullptr;
  ThreadScratch* scratch = nullptr;  ///< by thread
  Parameters* parameters = nullptr;  ///< by slot

  ECHOFIELD_KERNEL Ray* rays() const {
    return population.rays + progress->turn * population.stride;
  }
  ECHOFIELD_KERNEL Ray* other_rays() const {
    return population.rays + (1 - progress->turn) * population.stride;
  }
  ECHOFIELD_KERNEL RayList list(int number) const {
    return {population.lists + number * RayPack::kFields * population.stride, population.stride};
  }
};

struct Batch {
  const UnitView* units;
  int unit_count;
  /// Launches by receiver give every unit this many slots, a multiple of kGroup.
  int slots;
  float ms_per_m;
  bool has_air;
  Bands air_log2_per_m;  ///< negative

  ECHOFIELD_KERNEL std::int64_t all_slots() const { return std::int64_t{unit_count} * slots; }
  /// The share of energy that air lets through.
  ECHOFIELD_KERNEL Bands through_air(float length_m) const {
    return has_air ? exp2(air_log2_per_m * length_m) : Bands(1);
  }
};

/// Splits the index of a launch that gives each unit `width` items.
struct UnitItem {
  int unit, item;
  ECHOFIELD_KERNEL UnitItem(std::int64_t index, int width)
      : unit(static_cast<int>(static_cast<std::uint32_t>(index) /
                              static_cast<std::uint32_t>(width))),
        item(static_cast<int>(index) - unit * width) {}
};

}  // namespace echofield::sim
