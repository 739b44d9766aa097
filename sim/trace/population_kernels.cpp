#include <utility>

#include "sim/core/kokkos.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/population.hpp"
#include "sim/trace/rays.hpp"

namespace echofield::sim {
namespace {

constexpr float kSphere = 4 * static_cast<float>(kPi);
/// Epochs last this many mean free paths, at least and at most; between, as long as a decay of
/// kEpochDb takes.
constexpr float kShortestEpoch = 2, kLongestEpoch = 32, kEpochDb = 3;

/// 8 and 16 kHz have no parameters, and mostly share the materials of 4 kHz.
ECHOFIELD_KERNEL Bands full_band_worth() {
  return select(Bands::iota() < float{kReportedBands}, Bands(1), Bands(0.25F));
}

struct RoundStarter {
  Batch batch;
  Progress* all_progress;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit, int& largest) const {
    Progress& progress = all_progress[unit];
    if (progress.finished) return;
    progress.energy_per_weight = kSphere;  // so that direct sound has energy 1 / r²
    progress.band_worth = full_band_worth();
    for (Bands& exposure : progress.exposure) exposure = 0;
    progress.start_m = 0;
    progress.end_m = batch.units[unit].room.mean_free_path_m;
    progress.population = batch.units[unit].budget.emitted;
    progress.epoch = 0;
    largest = max(largest, progress.population);
  }
};

struct Emitter {
  Batch batch;
  const Progress* all_progress;
  Ray* rays;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, batch.most_emitted);
    const int count = all_progress[unit].population;
    if (number >= count) return;
    const std::uint64_t bits = epoch_random(batch.units[unit], all_progress[unit]).bits();
    const Vec3f direction = spiral_direction(
        number, count, static_cast<float>(bits >> 40) * 0x1p-24F, static_cast<std::uint32_t>(bits));
    rays[index] = {1 / static_cast<float>(count),
                   batch.units[unit].emitter.as<float>(),
                   direction,
                   0,
                   -1,
                   0,
                   0};
  }
};

/// Reads a unit's census, and decides on its next epoch.
struct Planner {
  /// What is left to hear, as a share of what has been heard. It is taken as the energy now times
  /// the time so far, which is 10 dB too much for one slope, and safe for a slower second one.
  static constexpr float kMeasured = 2e-4F;   // T30 is known
  static constexpr float kInaudible = 1e-5F;  // the decay has fallen 60 dB
  static constexpr float kSilent = 1e-14F;    // beyond single precision
  /// A zone that no ray has found counts as having heard this much of what the loudest has.
  static constexpr float kQuietestZone = 1e-7F;

  Batch batch;
  TallyView tally;
  Horizon horizon;
  Progress* all_progress;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit, int& largest) const {
    Progress& progress = all_progress[unit];
    progress.parents = progress.population;
    if (progress.population == 0) return;
    const UnitView& view = batch.units[unit];
    const float furthest_m = read_census(static_cast<int>(unit), progress);
    const int zones = view.listeners.zones->count;
    Bands total = 0;
    for (int zone = 0; zone < zones; ++zone) total += progress.zone_worth[zone];
    const Bands left = left_to_hear(view, progress);
    progress.energy_per_weight *= total;
    const auto audible = progress.energy_per_weight > 1e-25F;
    progress.energy_per_weight = select(audible, progress.energy_per_weight, Bands(0));
    progress.rescale = select(audible, 1.0F / total, Bands(0));

    const bool extinct = highest(progress.rescale) == 0;
    if (progress.stop_m == 0)
      find_stop(progress, highest(left), extinct ? furthest_m + 2 * view.room.diagonal_m : 0);
    if (extinct || (progress.stop_m > 0 && progress.end_m >= progress.stop_m)) {
      progress.population = 0;
      ++progress.rounds;
      return;
    }

    const float fall_db =
        -kDecibelsPerOctave *
        log2(Bands(sum(total * progress.band_worth) / sum(progress.band_worth)))[0];
    const float path_m = view.room.mean_free_path_m;
    const float step_m = min((progress.end_m - progress.start_m) * kEpochDb / max(fall_db, 0.01F),
                             progress.end_m / 3);
    progress.start_m = progress.end_m;
    progress.end_m += clamp(step_m, kShortestEpoch * path_m, kLongestEpoch * path_m);
    if (progress.stop_m > 0) progress.end_m = min(progress.end_m, progress.stop_m);
    ++progress.epoch;

    const RayBudget& budget = view.budget;
    const float thinning = min(budget.early_m / progress.start_m, 1.0F);
    progress.population =
        max(static_cast<int>(static_cast<float>(budget.emitted) * thinning), budget.least);
    if (highest(left) < kMeasured) progress.population = divide_up(budget.least, 2);
    progress.band_worth = full_band_worth() * select(left < kMeasured, Bands(0.1F), Bands(1));
    share_out(*view.listeners.zones, progress);
    largest = max(largest, progress.population);
  }

  /// Empties the census into `progress`, leaving each zone's weight in `zone_worth`. Returns how
  /// far the furthest ray has flown.
  ECHOFIELD_KERNEL float read_census(int unit, Progress& progress) const {
    Census& census = tally.censuses[tally.sheet(unit, 0)];
    const int zones = batch.units[unit].listeners.zones->count;
    BandCounts leaked = 0;
    int furthest_m = 0;
    for (int copy = tally.copies - 1; copy >= 0; --copy) {
      Census& part = (&census)[copy];
      for (int zone = 0; zone < zones; ++zone) {
        if (copy > 0) {
          census.zone_weight[zone] += part.zone_weight[zone];
        } else {
          progress.zone_worth[zone] = part.zone_weight[zone].as<float>() * (1 / kCountsPerWeight);
        }
        part.zone_weight[zone] = 0;
      }
      leaked += part.leaked_weight;
      progress.leaked_rays += part.leaked_rays;
      progress.segments += part.segments;
      furthest_m = max(furthest_m, part.furthest_m);
      part.leaked_weight = 0;
      part.leaked_rays = part.segments = part.furthest_m = 0;
    }
    progress.leaked_share +=
        highest(leaked.as<float>() * (1 / kCountsPerWeight) * progress.energy_per_weight) / kSphere;
    return static_cast<float>(furthest_m);
  }

  /// In the zone with receivers that has most left.
  ECHOFIELD_KERNEL Bands left_to_hear(const UnitView& view, Progress& progress) const {
    const Zones& zones = *view.listeners.zones;
    const Bands scale = progress.energy_per_weight * batch.through_air(progress.end_m);
    Bands loudest = 1e-20F;
    for (int zone = 0; zone < zones.count; ++zone) {
      progress.exposure[zone] +=
          progress.zone_worth[zone] * scale * (progress.end_m - progress.start_m);
      loudest = max(loudest, progress.exposure[zone]);
    }
    Bands left = 0, anywhere = 0, quietest = loudest;
    for (int zone = 0; zone < zones.count; ++zone) {
      const Bands coming = progress.zone_worth[zone] * scale * progress.end_m;
      anywhere += coming;
      if (!zones.has_receivers[zone]) continue;
      const Bands heard = max(progress.exposure[zone], loudest * kQuietestZone);
      left = max(left, coming / heard);
      quietest = min(quietest, heard);
    }
    // A zone may be empty only because no ray has found it yet, or by chance.
    return max(left, anywhere / quietest * 1e-3F);
  }

  /// `silence_m` is where all sound has ended, or 0 while there is some.
  ECHOFIELD_KERNEL void find_stop(Progress& progress, float left, float silence_m) const {
    const bool long_enough = horizon.wanted_m > 0
                                 ? progress.end_m >= horizon.wanted_m && left < kMeasured
                                 : left < kInaudible;
    if (silence_m > 0) {
      progress.stop_m = silence_m;
    } else if (long_enough || left < kSilent || progress.end_m >= horizon.limit_m) {
      progress.stop_m = progress.end_m;
    }
    progress.decayed = silence_m > 0 || left < kMeasured;
  }

  /// Turns each zone's weight into its worth, so that every zone and band gets its share of rays
  /// however little energy it has.
  static ECHOFIELD_KERNEL void share_out(const Zones& zones, Progress& progress) {
    constexpr float kWithoutReceivers = 0.5F;
    float shares = 0;
    for (int zone = 0; zone < zones.count; ++zone) {
      const Bands weight = progress.zone_worth[zone];
      const Bands share = progress.band_worth * (zones.has_receivers[zone] ? 1 : kWithoutReceivers);
      progress.zone_worth[zone] =
          select(progress.rescale > 0.0F, share / (weight + 4 / kCountsPerWeight), Bands(0));
      shares += sum(weight * progress.zone_worth[zone]);
    }
    for (int zone = 0; zone < zones.count; ++zone) {
      progress.zone_worth[zone] *= static_cast<float>(progress.population) / shares;
    }
  }
};

/// Sums the rays' worths, as integers.
struct Appraiser {
  static constexpr float kMostChildren = 16, kStepsPerChild = 0x1p16F;
  using value_type = std::int64_t;

  Batch batch;
  const Progress* all_progress;
  const Ray* rays;
  std::int64_t* worth_before;
  int width;

  ECHOFIELD_KERNEL void operator()(std::int64_t index, std::int64_t& total, bool is_final) const {
    const auto [unit, number] = UnitItem(index, width);
    const Progress& progress = all_progress[unit];
    if (number < progress.parents && progress.population > 0) {
      const Ray& ray = rays[std::int64_t{unit} * batch.most_emitted + number];
      const float children = min(sum(ray.weight * progress.zone_worth[ray.zone]), kMostChildren);
      total += static_cast<std::int64_t>(children * kStepsPerChild) + (children > 0 ? 1 : 0);
    }
    if (is_final) worth_before[index + 1] = total;
  }
};

/// Systematic resampling (Kitagawa 1996): a comb with a random offset is laid over the summed
/// worths, and each tooth is a child of the ray under it. Every ray keeps its expected energy.
struct Resampler {
  Batch batch;
  const Progress* all_progress;
  const Ray* rays;
  const std::int64_t* worth_before;
  Ray* children;
  int width;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, width);
    const std::int64_t worth = worth_before[index + 1] - worth_before[index];
    if (worth == 0) return;
    const Progress& progress = all_progress[unit];
    const std::int64_t base = worth_before[index - number];
    const std::int64_t total = worth_before[index - number + width] - base;
    const std::int64_t offset = epoch_random(batch.units[unit], progress).below(total);
    const std::int64_t first =
        ((worth_before[index] - base) * progress.population + offset) / total;
    const std::int64_t end =
        ((worth_before[index + 1] - base) * progress.population + offset) / total;

    Ray ray = rays[std::int64_t{unit} * batch.most_emitted + number];
    ray.weight *= progress.rescale *
                  (static_cast<float>(total) / static_cast<float>(worth * progress.population));
    ray.weight = select(ray.weight > 1e-20F, ray.weight, Bands(0));  // no denormal numbers
    for (std::int64_t child = first; child < end; ++child) {
      children[std::int64_t{unit} * batch.most_emitted + child] = ray;
    }
  }
};

}  // namespace

void Population::start(const Batch& batch) {
  const std::int64_t rays = std::int64_t{batch.unit_count} * batch.most_emitted;
  rays_.resize(rays);
  children_.resize(rays);
  worth_before_.resize(rays + 1);  // the first stays zero
  progress_.resize(batch.unit_count);
  progress_.zero();
}

int Population::emit(const Batch& batch) {
  const int largest =
      launch_max<int>("sim::start_round", batch.unit_count, RoundStarter{batch, progress_.data()});
  if (largest <= 0) return 0;
  launch("sim::emit", static_cast<std::int64_t>(rays_.size()),
         Emitter{batch, progress_.data(), rays_.data()});
  return largest;
}

int Population::renew(const Batch& batch, const TallyView& tally, int population) {
  const int largest = launch_max<int>("sim::plan", batch.unit_count,
                                      Planner{batch, tally, horizon_, progress_.data()});
  if (largest <= 0) return 0;
  const std::int64_t parents = std::int64_t{batch.unit_count} * population;
  launch_scan("sim::appraise", parents,
              Appraiser{batch, progress_.data(), rays_.data(), worth_before_.data(), population});
  launch("sim::resample", parents,
         Resampler{batch, progress_.data(), rays_.data(), worth_before_.data(), children_.data(),
                   population});
  std::swap(rays_, children_);
  return largest;
}

}  // namespace echofield::sim
