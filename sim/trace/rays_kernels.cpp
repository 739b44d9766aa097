#include "sim/core/kokkos.hpp"
#include "sim/trace/depositor.hpp"
#include "sim/trace/rays.hpp"
#include "sim/trace/reflection.hpp"

namespace echofield::sim {
namespace {

/// One thread's work in one epoch.
class Worker {
 public:
  ECHOFIELD_KERNEL Worker(const UnitView& view, ImageTree tree, const Depositor& depositor,
                          const Progress& progress, EpochTally& counts)
      : view_(view),
        tree_(tree),
        depositor_(depositor),
        progress_(progress),
        epoch_tally_(counts) {}

  /// `rays` are numbers `first` on, and at most kBlock.
  ECHOFIELD_KERNEL void follow(Ray* rays, int first, int count) {
    Flight flights[kBlock];
    std::int32_t flying[kBlock];
    int flying_count = 0;
    const Random random = epoch_random(view_, progress_);
    for (int i = 0; i < count; ++i) {
      flights[i] = {random.stream(first + i).key(), {}, false};
      flying[flying_count] = i;
      flying_count += goes_on(rays[i]);
    }
    int flown = 0;
    for (int step = 0; flying_count > 0 && step < kMostSteps; ++step) {
      flown += flying_count;
      for (int i = 0; i < flying_count; ++i) leave(rays[flying[i]], flying[i], flights[flying[i]]);
      reflections_.turn(rays);
      for (int i = 0; i < flying_count; ++i) {
        flights[flying[i]].hit =
            view_.room.next_hit(rays[flying[i]].position, rays[flying[i]].direction);
      }
      // In the loop above, this would slow the rooms that have no layers too.
      for (int i = 0; view_.room.layer_ranks != nullptr && i < flying_count; ++i) {
        Hit& hit = flights[flying[i]].hit;
        hit = view_.room.exposed(hit, rays[flying[i]].position, rays[flying[i]].direction);
      }
      fly(rays, flights, flying, flying_count);
    }
    for (int i = 0; i < flying_count; ++i) rays[flying[i]].weight = 0;
    count_in(rays, count);
    add_to(epoch_tally_.segments, flown);
  }

 private:
  /// Ends a ray that is caught in a crack. An epoch is at most some tens of mean free paths.
  static constexpr int kMostSteps = 100'000;
  /// Below this a ray leaves nothing in any count.
  static constexpr float kLeastWeight = 1e-16F;

  /// What a ray needs for one epoch alone.
  struct Flight {
    std::uint64_t random_key;
    Hit hit;
    bool transmitted;  ///< at its last turn
  };

  ECHOFIELD_KERNEL int goes_on(const Ray& ray) const {
    return int{ray.length_m < progress_.end_m} & int{lanes_at_most(kLeastWeight, ray.weight) != 0};
  }

  ECHOFIELD_KERNEL void leave(Ray& ray, int number, Flight& flight) {
    if (ray.triangle < 0) return;
    Random random(flight.random_key);
    const std::uint64_t bits = random.bits();
    flight.transmitted = transmit(view_.room, random, ray);
    flight.random_key = random.key();
    if (!flight.transmitted)
      reflect(view_.room, tree_, progress_.band_importance, bits, ray, number, reflections_);
  }

  /// Moves the rays to their hits, and drops from `flying` those that are done.
  ECHOFIELD_KERNEL void fly(Ray* rays, const Flight* flights, std::int32_t* flying,
                            int& flying_count) {
    const RoomView& room = view_.room;
    const Bands counts_per_m = progress_.energy_per_weight / progress_.counting.energy_per_weight *
                               (kCountsPerWeight / view_.receivers.radius_m);
    int segment_count = 0, left = 0;
    for (int i = 0; i < flying_count; ++i) {
      Ray& ray = rays[flying[i]];
      const Hit hit = flights[flying[i]].hit;
      const float length_m = min(hit.distance_m, room.diagonal_m);
      segments_.weight[segment_count] = ray.weight * counts_per_m;
      segments_.start.set(segment_count, ray.position);
      segments_.direction.set(segment_count, ray.direction);
      segments_.flown_m[segment_count] = ray.length_m;
      segments_.length_m[segment_count] = length_m;
      segments_.first_cell[segment_count] = ray.first_cell;
      segment_count += int{ray.image == ImageTree::kNone};
      ray.length_m += length_m;
      if (hit.triangle < 0) {
        if (!flights[flying[i]].transmitted) {
          add_to(epoch_tally_.leaked_rays, 1);
          add_to(epoch_tally_.leaked_weight, ray.weight * kCountsPerWeight);
        }
        ray.weight = 0;
        continue;
      }
      ray.position = room.landing(ray.position, ray.direction, hit);
      ray.triangle = hit.triangle;
      ray.weight *= room.surfaces[room.facets[hit.triangle].surface].kept;
      flying[left] = flying[i];
      left += goes_on(ray);
    }
    flying_count = left;
    segments_.count = segment_count;
    depositor_.deposit(segments_);
  }

  ECHOFIELD_KERNEL void count_in(Ray* rays, int count) const {
    const Zones& zones = *view_.receivers.zones;
    std::int32_t moved[kBlock];
    int moved_count = 0;
    for (int i = 0; i < count && zones.count > 1; ++i) {
      moved[moved_count] = i;
      moved_count += int{zones.nearest(rays[i].position).zone != rays[i].zone};
    }
    for (int i = 0; i < moved_count; ++i) {
      Ray& ray = rays[moved[i]];
      ray.zone = zones.find(view_.room.bvh, ray.position, ray.zone);
    }
    float furthest_m = 0;
    for (int i = 0; i < count; ++i) {
      add_to(epoch_tally_.zone_weight[rays[i].zone], rays[i].weight * kCountsPerWeight);
      furthest_m = max(furthest_m, rays[i].length_m);
    }
    atomic_max(epoch_tally_.furthest_m, static_cast<std::int32_t>(furthest_m) + 1);
  }

  const UnitView& view_;
  ImageTree tree_;
  Depositor depositor_;
  const Progress& progress_;
  EpochTally& epoch_tally_;
  Reflections reflections_{};
  Segments segments_{};
};

struct RayTracer {
  Batch batch;
  ImageSourcesView images;
  TallyView tally;
  const Progress* progress;
  Ray* rays;
  int workers;  ///< for each unit

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, workers);
    const UnitView& view = batch.units[unit];
    const std::int64_t copy = tally.copy_index(unit, kGpuLayout ? 0 : number);
    Worker worker(view, images.tree(unit, view.room),
                  Depositor(batch, tally, unit, copy, progress[unit].start_m >= view.budget.late_m),
                  progress[unit], tally.epoch_tallies[copy]);
    const int population = progress[unit].population;
    for (int first = number * kBlock; first < population; first += workers * kBlock) {
      worker.follow(rays + std::int64_t{unit} * batch.most_emitted + first, first,
                    min(kBlock, population - first));
    }
  }
};

}  // namespace

void advance_rays(const Batch& batch, const ImageSourcesView& images, const TallyView& tally,
                  const Progress* progress, Ray* rays, int population) {
  const int workers = kGpuLayout ? population : tally.copies;
  launch("sim::trace_rays", std::int64_t{batch.unit_count} * workers,
         RayTracer{batch, images, tally, progress, rays, workers});
}

}  // namespace echofield::sim
