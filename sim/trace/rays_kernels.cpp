#include "sim/core/kokkos.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/rays.hpp"

namespace echofield::sim {
namespace {

ECHOFIELD_KERNEL void add_to(std::int64_t& total, std::int64_t amount) {
  if constexpr (kGpuLayout) {
    // Unsigned addition is the one that a GPU does in a single instruction.
    Kokkos::atomic_add(reinterpret_cast<unsigned long long*>(&total),
                       static_cast<unsigned long long>(amount));
  } else {
    total += amount;
  }
}

template <int N>
ECHOFIELD_KERNEL void add_to(Pack<std::int64_t, N>& total, Pack<float, N> counts) {
  const auto amount = counts.template as<std::int64_t>();
  if constexpr (kGpuLayout) {
    for (int i = 0; i < N; ++i) add_to(reinterpret_cast<std::int64_t*>(&total)[i], amount[i]);
  } else {
    total += amount;
  }
}

/// Gives a ray's energy to the receivers that it passes.
class Depositor {
 public:
  ECHOFIELD_KERNEL Depositor(const Batch& batch, const TallyView& tally, int unit,
                             std::int64_t sheet)
      : listeners_(batch.units[unit].listeners),
        origins_m_(tally.origins_m + std::int64_t{unit} * batch.slots),
        counts_(tally.counts_of(sheet)),
        cell_counts_(tally.cell_counts_of(sheet)),
        slots_(batch.slots),
        ms_per_m_(batch.ms_per_m),
        counts_per_m_(kCountsPerWeight / listeners_.radius_m) {}

  ECHOFIELD_KERNEL void deposit(const Ray& ray, float length_m) const {
    Chords chords;
    const Vec3f inverse = reciprocal(ray.direction);
    for (int first = 0; first * kGroup < listeners_.count; first += kWide) {
      Wide entry_m;
      std::uint32_t groups =
          listeners_.group_boxes[first / kWide].crossed(ray.position, inverse, length_m, entry_m);
      for (; groups != 0; groups &= groups - 1) {
        const int slot = (first + first_bit(groups)) * kGroup;
        for (int part = 0; part < kGroup; part += kWide) {
          cut_chords(ray, length_m, slot + part, chords);
          if (chords.count > kRoom - kWide) tally(ray, chords);
        }
      }
    }
    tally(ray, chords);
  }

 private:
  static constexpr int kRoom = 3 * kWide;
  /// Chords are gathered first and tallied after, so that one loop's length is unpredictable, and
  /// not one for each group.
  struct Chords {
    float from_m[kRoom], to_m[kRoom];
    std::int32_t slot[kRoom];
    int count = 0;
  };

  ECHOFIELD_KERNEL void cut_chords(const Ray& ray, float length_m, int slot, Chords& chords) const {
    const Pack3<kWide>& centre = listeners_.centres[slot / kWide];
    const Vec3f d = ray.direction;
    const Pack3<kWide> offset{centre.x - ray.position.x, centre.y - ray.position.y,
                              centre.z - ray.position.z};
    const Wide along_m = offset.dot(d);
    const Pack3<kWide> miss{fma(along_m, -d.x, offset.x), fma(along_m, -d.y, offset.y),
                            fma(along_m, -d.z, offset.z)};
    const Wide half_m2 = listeners_.radius_m * listeners_.radius_m - miss.dot(miss);
    const Wide half_m = sqrt(max(half_m2, Wide(0)));
    const Wide from_m = max(along_m - half_m, Wide(0));
    const Wide to_m = min(along_m + half_m, Wide(length_m));
    const std::uint32_t lanes = lanes_at_most(1e-9F, to_m - from_m);
    from_m.store_chosen(lanes, chords.from_m + chords.count);
    to_m.store_chosen(lanes, chords.to_m + chords.count);
    (Wide::Mask::iota() + slot).store_chosen(lanes, chords.slot + chords.count);
    chords.count += count_bits(lanes);
  }

  ECHOFIELD_KERNEL void tally(const Ray& ray, Chords& chords) const {
    const Bands per_m = ray.weight * counts_per_m_;
    BandPairs pairs_per_m = 0;
    int cell = 0;
    if (cell_counts_ != nullptr) {
      for (int pair = 0; pair < kBandPairs; ++pair)
        pairs_per_m.set(pair, per_m[2 * pair] + per_m[2 * pair + 1]);
      cell = cell_of(-ray.direction);
    }
    for (int i = 0; i < chords.count; ++i) {
      const int slot = chords.slot[i];
      float from_m = chords.from_m[i], to_m = chords.to_m[i];
      if (const int cuts = listeners_.cuts_of[slot]; cuts >= 0) {
        listeners_.cuts[cuts].clip(ray.position, ray.direction, from_m, to_m);
        if (to_m <= from_m) continue;
      }
      const float flown_m = ray.length_m + 0.5F * (from_m + to_m);
      const int bin = min(bin_at((flown_m - origins_m_[slot]) * ms_per_m_), kMaxBins - 1);
      add_to(counts_[bin * slots_ + slot], per_m * (to_m - from_m));
      if (cell_counts_ == nullptr) continue;
      add_to(cell_counts_[(bin / kBinsPerSpan * slots_ + slot) * kCells + cell],
             pairs_per_m * (to_m - from_m));
    }
    chords.count = 0;
  }

  ListenersView listeners_;
  const float* origins_m_;
  BandCounts* counts_;
  PairCounts* cell_counts_;
  int slots_;
  float ms_per_m_, counts_per_m_;
};

/// Turns a ray at its triangle: specularly, or by Lambert's law.
///
/// All bands take one way. Where they scatter unequally, the way is chosen by the bands that the
/// ray carries most of, and the weights make up for it (spectral tracking; Kutz et al. 2017).
ECHOFIELD_KERNEL void reflect(const RoomView& room, const ImageTree& tree, Bands band_worth,
                              std::uint64_t bits, Ray& ray) {
  const auto uniform = [bits](int part) {
    return (static_cast<float>(static_cast<std::int32_t>((bits >> (21 * part)) & 0x1fffff)) +
            0.5F) *
           0x1p-21F;
  };
  const Facet& facet = room.facets[ray.triangle];
  const Surface& surface = room.surfaces[facet.surface];
  float chance = surface.scattering[0];
  if (!surface.scatters_evenly) {
    const Bands worth = ray.weight * band_worth;
    chance = sum(worth * surface.scattering) / sum(worth);
  }
  if (uniform(0) < chance) {
    if (!surface.scatters_evenly) ray.weight *= surface.scattering * (1 / chance);
    const Vec3f normal = facet.normal * (dot(facet.normal, ray.direction) < 0 ? 1.0F : -1.0F);
    ray.direction = lambert_direction(normal, uniform(1), uniform(2));
    ray.image = ImageTree::kNone;
  } else {
    if (!surface.scatters_evenly) ray.weight *= (1.0F - surface.scattering) * (1 / (1 - chance));
    ray.direction = mirror_direction(ray.direction, facet.normal);
    // One step of Newton's method keeps a long specular flight's direction of unit length.
    ray.direction = ray.direction * (1.5F - 0.5F * dot(ray.direction, ray.direction));
    ray.image = tree.child(ray.image, facet.mirror);
  }
}

struct RayTracer {
  /// Ends a ray that is caught in a crack. An epoch is at most some tens of mean free paths.
  static constexpr int kMostSegments = 100'000;
  /// Below this a ray leaves nothing in any count.
  static constexpr float kLeastWeight = 1e-16F;

  Batch batch;
  ImageSourcesView images;
  TallyView tally;
  const Progress* all_progress;
  Ray* rays;
  int workers;  ///< for each unit

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, worker] = UnitItem(index, workers);
    const Progress& progress = all_progress[unit];
    const int share = divide_up(progress.population, workers);
    const int end = min((worker + 1) * share, progress.population);
    if (worker * share >= end) return;
    const UnitView& view = batch.units[unit];
    const std::int64_t sheet = tally.sheet(unit, kGpuLayout ? 0 : worker);
    const Depositor depositor(batch, tally, unit, sheet);
    const ImageTree tree = images.tree(unit, view.room);
    const Random random = epoch_random(view, progress);
    Census& census = tally.censuses[sheet];
    float furthest_m = 0;
    for (int number = worker * share; number < end; ++number) {
      Ray& stored = rays[std::int64_t{unit} * batch.most_emitted + number];
      Ray ray = stored;
      if (follow(view.room, tree, depositor, progress, random.stream(number), ray, census)) {
        ray.zone = view.listeners.zones->find(view.room.bvh, ray.position, ray.zone);
        add_to(census.zone_weight[ray.zone], ray.weight * kCountsPerWeight);
      } else {
        ray.weight = 0;
      }
      furthest_m = max(furthest_m, ray.length_m);
      stored = ray;
    }
    Kokkos::atomic_fetch_max(&census.furthest_m, static_cast<std::int32_t>(furthest_m) + 1);
  }

  /// Returns whether the ray is still alive.
  static ECHOFIELD_KERNEL bool follow(const RoomView& room, const ImageTree& tree,
                                      const Depositor& depositor, const Progress& progress,
                                      Random random, Ray& ray, Census& census) {
    int segments = 0;
    bool alive = highest(ray.weight) > kLeastWeight;
    while (alive && ray.length_m < progress.end_m) {
      if (ray.triangle >= 0) reflect(room, tree, progress.band_worth, random.bits(), ray);
      const Hit hit = room.bvh.nearest(ray.position, ray.direction);
      const float length_m = min(hit.distance_m, room.diagonal_m);
      if (ray.image == ImageTree::kNone) depositor.deposit(ray, length_m);
      ray.length_m += length_m;
      ++segments;
      if (hit.triangle < 0) {
        add_to(census.leaked_rays, 1);
        add_to(census.leaked_weight, ray.weight * kCountsPerWeight);
        alive = false;
        break;
      }
      ray.position = room.landing(ray.position, ray.direction, hit);
      ray.triangle = hit.triangle;
      ray.weight *= room.surfaces[room.facets[hit.triangle].surface].reflectance;
      alive = lanes_at_most(kLeastWeight, ray.weight) != 0 && segments < kMostSegments;
    }
    add_to(census.segments, segments);
    return alive;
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
