#include <utility>

#include "sim/core/kokkos.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/planner.hpp"
#include "sim/trace/population.hpp"
#include "sim/trace/rays.hpp"

namespace echofield::sim {
namespace {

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
    rays[index] = {batch.units[unit].directivity.energy(direction) / static_cast<float>(count),
                   batch.units[unit].emitter.as<float>(),
                   direction,
                   0,
                   -1,
                   0,
                   0,
                   cell_of(direction)};
  }
};

/// Sums the rays' importances, as integers.
struct ImportanceSummer {
  static constexpr float kMostChildren = 16, kStepsPerChild = 0x1p16F;
  using value_type = std::int64_t;

  Batch batch;
  const Progress* all_progress;
  const Ray* rays;
  std::int64_t* importance_before;
  int width;

  ECHOFIELD_KERNEL void operator()(std::int64_t index, std::int64_t& total, bool is_final) const {
    const auto [unit, number] = UnitItem(index, width);
    const Progress& progress = all_progress[unit];
    if (number < progress.parents && progress.population > 0) {
      const Ray& ray = rays[std::int64_t{unit} * batch.most_emitted + number];
      const float children = min(
          sum(ray.weight * progress.rescale * progress.zones[ray.zone].importance), kMostChildren);
      total += static_cast<std::int64_t>(children * kStepsPerChild) + (children > 0 ? 1 : 0);
    }
    if (is_final) importance_before[index + 1] = total;
  }
};

/// Systematic resampling (Kitagawa 1996): a comb with a random offset is laid over the summed
/// importances, and each tooth is a child of the ray under it. Every ray keeps its expected energy.
struct Resampler {
  Batch batch;
  const Progress* all_progress;
  const Ray* rays;
  const std::int64_t* importance_before;
  Ray* children;
  int width;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, width);
    const std::int64_t importance = importance_before[index + 1] - importance_before[index];
    if (importance == 0) return;
    const Progress& progress = all_progress[unit];
    const std::int64_t base = importance_before[index - number];
    const std::int64_t total = importance_before[index - number + width] - base;
    const auto offset =
        static_cast<std::int64_t>(progress.comb_offset * static_cast<double>(total));
    const std::int64_t first =
        ((importance_before[index] - base) * progress.population + offset) / total;
    const std::int64_t end =
        ((importance_before[index + 1] - base) * progress.population + offset) / total;

    Ray ray = rays[std::int64_t{unit} * batch.most_emitted + number];
    ray.weight *= progress.rescale * (static_cast<float>(total) /
                                      static_cast<float>(importance * progress.population));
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
  importance_before_.resize(rays + 1);  // the first stays zero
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
                                      EpochPlanner{batch, tally, horizon_, progress_.data()});
  if (largest <= 0) return 0;
  const std::int64_t parents = std::int64_t{batch.unit_count} * population;
  launch_scan<std::int64_t>("sim::sum_importances", parents,
                            ImportanceSummer{batch, progress_.data(), rays_.data(),
                                             importance_before_.data(), population});
  launch("sim::resample", parents,
         Resampler{batch, progress_.data(), rays_.data(), importance_before_.data(),
                   children_.data(), population});
  std::swap(rays_, children_);
  return largest;
}

}  // namespace echofield::sim
