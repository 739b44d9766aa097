#pragma once

#include "sim/trace/counting.hpp"
#include "sim/trace/rays.hpp"

namespace echofield::sim {

/// What a source emits, so that direct sound has energy 1 / r².
inline constexpr float kSourceEnergy = 4 * static_cast<float>(kPi);

/// 8 and 16 kHz have no parameters, and mostly share the materials of 4 kHz.
ECHOFIELD_KERNEL Bands full_band_importance() {
  return select(Bands::iota() < float{kReportedBands}, Bands(1), Bands(0.25F));
}

/// The work, for one thread, that starts a round and steers it from epoch to epoch.
struct EpochPlanner {
  /// Epochs last this many mean free paths, at least and at most; between, as long as a decay of
  /// kEpochDb takes.
  static constexpr float kShortestEpoch = 2, kLongestEpoch = 32, kEpochDb = 3;
  /// What is left to hear, as a share of what has been heard. It is taken as the energy now times
  /// the time so far, which is 10 dB too much for one slope, and safe for a slower second one.
  static constexpr float kMostlyMeasured = 1e-2F;  // the decay has fallen 30 dB
  static constexpr float kMeasured = 2e-4F;        // T30 is known
  static constexpr float kInaudible = 1e-5F;       // the decay has fallen 60 dB
  static constexpr float kSilent = 1e-14F;         // beyond single precision
  /// A zone that no ray has found counts as having heard this much of what all have.
  static constexpr float kQuietestZone = 1e-7F;

  const Batch& batch;
  const UnitView& view;
  Horizon horizon;
  Progress& progress;

  ECHOFIELD_KERNEL void start_round() const {
    for (ZoneState& zone : progress.zones) zone.exposure = 0;
    progress.energy_per_weight = progress.counting.energy_per_weight = kSourceEnergy;
    progress.counting.from_m = 0;
    progress.band_importance = full_band_importance();
    progress.start_m = 0;
    progress.end_m = view.room.mean_free_path_m;
    progress.population = view.budget.emitted;
    progress.epoch = 0;
  }

  /// Reads the epoch tally, and decides on the next epoch.
  ECHOFIELD_KERNEL void end_epoch() const {
    const Zones& zones = *view.receivers.zones;
    progress.parents = progress.population;
    const Bands survival = read_epoch_tally(progress.epoch_tally, zones.count);
    const float left = weigh_bands(zones);

    const bool extinct = highest(progress.energy_per_weight) == 0;
    // The first round can miss the few directions that ring longest in a hard room. A later one
    // that finds them moves the end.
    if (progress.end_m >= progress.stop_m && left > 10 * enough()) progress.stop_m = 0;
    if (progress.stop_m == 0)
      find_stop(left, extinct ? progress.counting.to_m + 2 * view.room.diagonal_m : 0);
    if (extinct || (progress.stop_m > 0 && progress.end_m >= progress.stop_m)) {
      progress.population = 0;
      ++progress.outcome.rounds;
      return;
    }
    plan_epoch(sum(survival * progress.band_importance) / sum(progress.band_importance), left);
    share_out(zones);
    progress.comb_offset = epoch_random(view).uniform();
  }

  /// Empties the epoch tally into `progress`, and returns the share of each band that survived.
  ECHOFIELD_KERNEL Bands read_epoch_tally(EpochTally& counts, int zones) const {
    Bands total = 0;
    for (int zone = 0; zone < zones; ++zone)
      total += progress.zones[zone].weight = take(counts.zone_weight[zone]);
    progress.outcome.leaked_share +=
        highest(take(counts.leaked_weight) * progress.energy_per_weight) / kSourceEnergy;
    progress.counting.to_m = max(progress.counting.to_m, static_cast<float>(counts.furthest_m));
    counts.landed = counts.furthest_m = 0;

    const auto audible = progress.energy_per_weight * total > 1e-25F;
    progress.energy_per_weight = select(audible, progress.energy_per_weight * total, Bands(0));
    progress.rescale = select(audible, 1.0F / total, Bands(0));
    for (int zone = 0; zone < zones; ++zone) progress.zones[zone].weight *= progress.rescale;
    return total;
  }

  /// Sets the bands' importances, and returns the most that is left to hear in any band of any zone
  /// with receivers.
  ECHOFIELD_KERNEL float weigh_bands(const Zones& zones) const {
    const Bands energy = progress.energy_per_weight * batch.through_air(progress.end_m);
    Bands everywhere = 1e-20F;
    for (int number = 0; number < zones.count; ++number) {
      ZoneState& zone = progress.zones[number];
      zone.exposure += zone.weight * energy * (progress.end_m - progress.start_m);
      everywhere += zone.exposure;
    }
    // The whole counts too, since rays that fly far are seldom found where the receivers are.
    Bands left = energy * progress.end_m / everywhere;
    for (int number = 0; number < zones.count; ++number) {
      if (!zones.has_receivers[number]) continue;
      const ZoneState& zone = progress.zones[number];
      // A zone may be empty only because no ray has found it yet, or by chance.
      const Bands coming = max(zone.weight, Bands(1e-3F)) * energy * progress.end_m;
      left = max(left, coming / max(zone.exposure, everywhere * kQuietestZone));
    }
    progress.band_importance =
        full_band_importance() * select(left < kMeasured, Bands(0.1F), Bands(1));
    return highest(left);
  }

  ECHOFIELD_KERNEL float enough() const { return horizon.wanted_m > 0 ? kMeasured : kInaudible; }

  /// `silence_m` is where all sound has ended, or 0 while there is some.
  ECHOFIELD_KERNEL void find_stop(float left, float silence_m) const {
    const bool long_enough = progress.end_m >= horizon.wanted_m && left < enough();
    if (silence_m > 0) {
      progress.stop_m = silence_m;
    } else if (long_enough || left < kSilent || progress.end_m >= horizon.limit_m) {
      progress.stop_m = progress.end_m;
    }
    progress.outcome.decayed = silence_m > 0 || left < kMeasured;
  }

  ECHOFIELD_KERNEL void plan_epoch(float survival, float left) const {
    const float fall_db = max(-kDecibelsPerOctave * log2(Pack<float, 1>(survival))[0], 0.01F);
    const float step_m =
        min((progress.end_m - progress.start_m) * kEpochDb / fall_db, progress.end_m / 3);
    const float path_m = view.room.mean_free_path_m;
    progress.start_m = progress.end_m;
    progress.end_m += clamp(step_m, kShortestEpoch * path_m, kLongestEpoch * path_m);
    if (progress.stop_m > 0) progress.end_m = min(progress.end_m, progress.stop_m);
    ++progress.epoch;

    const RayBudget& budget = view.budget;
    const float thinning = min(budget.early_m / progress.start_m, 1.0F);
    progress.population =
        max(static_cast<int>(static_cast<float>(budget.emitted) * thinning), budget.least);
    // Chance that comes in late moves only the end of the curve, which a slope hardly feels.
    // In a dead room it is never late: the whole decay takes a few flights.
    const bool is_late = progress.start_m > budget.early_m;
    if (is_late && left < kMostlyMeasured)
      progress.population = divide_up(2 * progress.population, 5);
    if (is_late && left < kMeasured) progress.population = divide_up(budget.least, 4);
    // The lanes of a pack, or the threads of a GPU's team, fly whether they have a ray or not.
    constexpr int kTogether = kGpuLayout ? 128 : 16;
    progress.population =
        min(divide_up(progress.population, kTogether) * kTogether, budget.emitted);
    // A round must be finished, but past the limit on work it goes on with ever fewer rays.
    constexpr int kFewestRays = 16;
    const float spent =
        static_cast<float>(progress.outcome.segments) / static_cast<float>(budget.most_segments);
    if (spent > 1 && progress.outcome.rounds == 0)
      progress.population = max(static_cast<int>(static_cast<float>(progress.population) /
                                                 (spent * spent * spent * spent)),
                                kFewestRays);
  }

  /// Gives every zone and band a share of the rays, however little energy it has. A zone with much
  /// gets more, because its errors flow on to the others.
  ECHOFIELD_KERNEL void share_out(const Zones& zones) const {
    constexpr float kWithoutReceivers = 0.5F, kByEnergy = 3;
    float shares = 0;
    for (int number = 0; number < zones.count; ++number) {
      ZoneState& zone = progress.zones[number];
      const float even =
          (zones.has_receivers[number] ? 1 : kWithoutReceivers) / static_cast<float>(zones.count);
      zone.importance = progress.band_importance * (even / (zone.weight + 1e-13F) + kByEnergy);
      shares += sum(zone.weight * zone.importance);
    }
    for (int number = 0; number < zones.count; ++number) {
      progress.zones[number].importance *= static_cast<float>(progress.population) / shares;
    }
  }
};

}  // namespace echofield::sim
