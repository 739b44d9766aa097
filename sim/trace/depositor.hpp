#pragma once

/// Gives rays' energy to the receivers that they pass. For files that include Kokkos.

#include "sim/trace/counting.hpp"

namespace echofield::sim {

class Depositor {
 public:
  ECHOFIELD_KERNEL Depositor(const Batch& batch, const UnitView& view)
      : view_(view), ms_per_m_(batch.ms_per_m) {}

  /// Takes the flights of the chosen lanes, unless an image source stands for them.
  ECHOFIELD_KERNEL void add(const RayPack& rays, Lanes length_m, std::uint32_t lanes) {
    lanes &= lanes_of(rays.image == ImageTree::kNone);
    if (lanes == 0) return;
    const int first = kGpuLayout ? 0 : segments_.count;
    const auto put = [&](auto values, auto* to) { values.store_chosen(lanes, to + first); };
    ECHOFIELD_UNROLL_LANES
    for (int band = 0; band < kBands; ++band) put(rays.weight[band], segments_.weight[band]);
    put(rays.position.x, segments_.start.x);
    put(rays.position.y, segments_.start.y);
    put(rays.position.z, segments_.start.z);
    put(rays.direction.x, segments_.direction.x);
    put(rays.direction.y, segments_.direction.y);
    put(rays.direction.z, segments_.direction.z);
    put(rays.length_m, segments_.flown_m);
    put(length_m, segments_.length_m);
    put(rays.number, segments_.ray);
    segments_.count = kGpuLayout ? 1 : first + count_bits(lanes);
  }

  ECHOFIELD_KERNEL void deposit_if_full() {
    if (segments_.count >= kBlock) finish();
  }

  ECHOFIELD_KERNEL void finish() {
    if (segments_.count == 0) return;
    Loads loads;
    const bool is_late =
        view_.receivers.late.count > 0 && view_.progress->start_m >= view_.budget.late_m;
    volumes_ = is_late ? view_.receivers.late : view_.receivers.early;
    find_loads(loads);
    if (!kGpuLayout && volumes_.count <= kGroup) {
      deposit_by_receiver(segments_, loads);
    } else {
      deposit_by_group(segments_, loads);
    }
    segments_.count = 0;
  }

 private:
  /// Segments wait until there are this many, so that the loops over them are long.
  static constexpr int kBlock = kGpuLayout ? 1 : 192;
  static constexpr int kMostSegments = kGpuLayout ? 1 : 256;
  static constexpr int kPlaces = kGpuLayout ? 1 : kMostSegments + kLanes;

  struct Vectors {
    float x[kPlaces], y[kPlaces], z[kPlaces];

    ECHOFIELD_KERNEL Vec3f operator[](int i) const { return {x[i], y[i], z[i]}; }
    ECHOFIELD_KERNEL Pack3<kLanes> lanes(int first) const {
      return {Lanes::load(x + first), Lanes::load(y + first), Lanes::load(z + first)};
    }
  };
  /// Straight flights.
  struct Segments {
    float weight[kBands][kPlaces];
    Vectors start, direction;
    float flown_m[kPlaces];  ///< before it
    float length_m[kPlaces];
    std::int32_t ray[kPlaces];
    int count;
  };
  /// What each segment leaves for each metre in a receiver.
  struct Loads {
    Bands bands[kMostSegments];
    BandPairs pairs[kMostSegments];
    std::int32_t cell[kMostSegments];
  };

  static constexpr int kAtOnce = kGpuLayout ? 1 : 32;
  static constexpr int kRoom = kGpuLayout ? kWide : 4 * kMostSegments;
  struct Chords {
    float length_m[kRoom];
    float late_m[kRoom];        ///< at its middle
    std::int32_t place[kRoom];  ///< count_index × kMostSegments + segment
  };

  /// Constant on a GPU, where the arrays then lie in registers.
  ECHOFIELD_KERNEL int count() const { return kGpuLayout ? 1 : segments_.count; }

  ECHOFIELD_KERNEL void find_loads(Loads& loads) const {
    for (int first = 0; first < count(); first += kLanes) {
      BandLanes counts;
      ECHOFIELD_UNROLL_LANES
      for (int band = 0; band < kBands; ++band)
        counts[band] =
            Lanes::load(segments_.weight[band] + first) * view_.progress->counts_per_m[band];
      counts.scatter([&](int lane) -> Bands& { return loads.bands[first + lane]; });
      if (view_.tally.cell_counts == nullptr) continue;
      const Lanes pairs[kBandPairs] = {counts[0] + counts[1], counts[2] + counts[3],
                                       counts[4] + counts[5], counts[6] + counts[7]};
      scatter_quads(pairs, [&](int lane) { return loads.pairs + first + lane; });
      cell_of(segments_.direction.lanes(first) * -1.0F).store(loads.cell + first);
    }
    for (int i = 0; i < count() && view_.reciprocal; ++i)
      loads.cell[i] = view_.rays()[segments_.ray[i]].first_cell;
  }

  /// Where lines run through receivers, from their starts. A lane is a pair of one and the other.
  template <int N>
  struct Stretches {
    using P = Pack<float, N>;
    P from_m, to_m;

    Stretches() = default;
    /// `offset` leads from a start to the centre of a sphere.
    ECHOFIELD_KERNEL Stretches(Pack3<N> offset, P radius_m2, Pack3<N> d, P length_m) {
      const P along_m = offset.dot(d);
      const Pack3<N> miss{fma(along_m, -d.x, offset.x), fma(along_m, -d.y, offset.y),
                          fma(along_m, -d.z, offset.z)};
      const P half_m = sqrt(max(radius_m2 - miss.dot(miss), P(0)));
      from_m = max(along_m - half_m, P(0));
      to_m = min(along_m + half_m, length_m);
    }
    /// By a plane that lies `distance_m` from the centre, along its normal.
    template <class Normal>
    ECHOFIELD_KERNEL void cut(Pack3<N> offset, Pack3<N> d, const Normal& normal, P distance_m) {
      const P approach = d.dot(normal, 1e-20F);
      const P crossing_m = offset.dot(normal, distance_m) / approach;
      from_m = select(approach < 0.0F, max(from_m, crossing_m), from_m);
      to_m = select(approach < 0.0F, to_m, min(to_m, crossing_m));
    }
    ECHOFIELD_KERNEL std::uint32_t lanes() const { return lanes_at_most(1e-9F, to_m - from_m); }

    /// Appends the chords of some lanes, and returns how many there are. `late_m` is how much
    /// further than the straight line the ray has flown at its start, and `place` is that of bin 0.
    ECHOFIELD_KERNEL int append(std::uint32_t chosen, P late_m, typename P::Mask place,
                                Chords& chords, int waiting) const {
      (to_m - from_m).store_chosen(chosen, chords.length_m + waiting);
      fma(from_m + to_m, 0.5F, late_m).store_chosen(chosen, chords.late_m + waiting);
      place.store_chosen(chosen, chords.place + waiting);
      return count_bits(chosen);
    }
  };

  /// For receivers too few to fill the lanes, which segments fill instead.
  ECHOFIELD_KERNEL void deposit_by_receiver(const Segments& segments, const Loads& loads) const {
    for (int slot = 0; slot < volumes_.count; ++slot) {
      Chords chords;
      int waiting = 0;
      for (int first = 0; first < segments.count; first += kLanes)
        waiting += chords_of_receiver(segments, first, slot, chords, waiting);
      tally(loads, chords, waiting);
    }
  }

  /// Appends the chords of kLanes segments through one receiver, and returns how many there are.
  ECHOFIELD_KERNEL int chords_of_receiver(const Segments& segments, int first, int slot,
                                          Chords& chords, int waiting) const {
    const Spheres& spheres = volumes_.spheres[slot / kWide];
    const int lane = slot % kWide;
    const Pack3<kLanes> d = segments.direction.lanes(first);
    const Pack3<kLanes> offset = (segments.start.lanes(first) - spheres.centre[lane]) * -1.0F;
    Stretches<kLanes> inside(offset, spheres.radius_m2[lane], d,
                             Lanes::load(segments.length_m + first));
    for (int i = 0; i < spheres.cut_count && spheres.cuts[i].distance_m[lane] < kFar; ++i)
      inside.cut(offset, d, spheres.cuts[i].normal[lane], spheres.cuts[i].distance_m[lane]);
    const std::uint32_t in_use = first_lanes(segments.count - first);
    return inside.append(
        inside.lanes() & in_use,
        Lanes::load(segments.flown_m + first) - view_.tally.origins_m[volumes_.first_slot + slot],
        Lanes::Mask::iota() + (count_index(volumes_.first_slot + slot, 0) * kMostSegments + first),
        chords, waiting);
  }

  static ECHOFIELD_KERNEL Stretches<kWide> through(const Spheres& spheres, const Segments& segments,
                                                   int number) {
    const Vec3f way = segments.direction[number];
    const Pack3<kWide> offset = spheres.centre - segments.start[number], d{way.x, way.y, way.z};
    Stretches<kWide> inside(offset, spheres.radius_m2, d, segments.length_m[number]);
    for (int cut = 0; cut < spheres.cut_count; ++cut)
      inside.cut(offset, d, spheres.cuts[cut].normal, spheres.cuts[cut].distance_m);
    return inside;
  }

  /// Takes each group in turn, with the segments that cross its box.
  ECHOFIELD_KERNEL void deposit_by_group(const Segments& segments, const Loads& loads) const {
    struct Slabs {
      Pack3<kLanes> per_m, start, size;
      Lanes length_m;
    } slabs[kMostSegments / kLanes];
    const int packs = divide_up(count(), kLanes);
    for (int pack = 0; pack < packs; ++pack) {
      const Pack3<kLanes> d = segments.direction.lanes(pack * kLanes);
      const auto invert = [](Lanes x) { return 1.0F / (x + 1e-20F); };
      const Pack3<kLanes> per_m{invert(d.x), invert(d.y), invert(d.z)};
      slabs[pack] = {per_m,
                     segments.start.lanes(pack * kLanes),
                     {magnitude(per_m.x), magnitude(per_m.y), magnitude(per_m.z)},
                     select(Ints::iota() < segments.count - pack * kLanes,
                            Lanes::load(segments.length_m + pack * kLanes), Lanes(-1))};
    }

    Chords chords;
    int waiting = 0;
    for (int group = 0; group * kGroup < volumes_.count; ++group) {
      const GroupBox box = volumes_.boxes[group];
      std::int32_t near[kPlaces];
      int near_count = 0;
      for (int pack = 0; pack < packs; ++pack) {
        const Slabs& own = slabs[pack];
        const Lanes x = (box.centre.x - own.start.x) * own.per_m.x;
        const Lanes y = (box.centre.y - own.start.y) * own.per_m.y;
        const Lanes z = (box.centre.z - own.start.z) * own.per_m.z;
        const Vec3f half = box.half_size;
        const Lanes entry_m = max(max(fma(own.size.x, -half.x, x), fma(own.size.y, -half.y, y)),
                                  max(fma(own.size.z, -half.z, z), Lanes(0)));
        const Lanes exit_m = min(min(fma(own.size.x, half.x, x), fma(own.size.y, half.y, y)),
                                 min(fma(own.size.z, half.z, z), own.length_m));
        const std::uint32_t crossing = lanes_at_most(entry_m, exit_m);
        (Ints::iota() + pack * kLanes).store_chosen(crossing, near + (kGpuLayout ? 0 : near_count));
        near_count += count_bits(crossing);
      }
      for (int slot = group * kGroup; near_count > 0 && slot < (group + 1) * kGroup;
           slot += kWide) {
        const Spheres& spheres = volumes_.spheres[slot / kWide];
        const Wide origins_m = Wide::load(view_.tally.origins_m + volumes_.first_slot + slot);
        const Wide::Mask places =
            (Wide::Mask::iota() + count_index(volumes_.first_slot + slot, 0)) * kMostSegments;
        // In two loops, since one would be too long a chain for the processor to overlap.
        for (int first = 0; first < near_count; first += kAtOnce) {
          const int count = kGpuLayout ? 1 : min(near_count - first, kAtOnce);
          const auto number = [&](int i) { return kGpuLayout ? 0 : near[first + i]; };
          Stretches<kWide> inside[kAtOnce];
          for (int i = 0; i < count; ++i) inside[i] = through(spheres, segments, number(i));
          for (int i = 0; i < count; ++i) {
            waiting += inside[i].append(inside[i].lanes(), segments.flown_m[number(i)] - origins_m,
                                        places + number(i), chords, waiting);
          }
          if (waiting <= kRoom - (kAtOnce + 1) * kWide) continue;
          tally(loads, chords, waiting);
          waiting = 0;
        }
      }
    }
    tally(loads, chords, waiting);
  }

  ECHOFIELD_KERNEL void tally(const Loads& loads, Chords& chords, int count) const {
    for (int first = 0; first < count; first += kLanes) {
      const Ints bin =
          min(bin_at(Lanes::load(chords.late_m + first) * ms_per_m_), Ints(kMaxBins - 1));
      // Unsigned, since the lanes past `count` hold anything.
      (Ints::load(chords.place + first).bits_as<std::uint32_t>() +
       bin.bits_as<std::uint32_t>() * std::uint32_t{kGroup * kMostSegments})
          .bits_as<std::int32_t>()
          .store(chords.place + first);
    }
    BandCounts* counts = view_.tally.counts;
    PairCounts* cell_counts = view_.tally.cell_counts;
    const auto place = [&](int i) { return static_cast<std::uint32_t>(chords.place[i]); };
    const auto add_bands = [&](int i) {
      add_to(counts[place(i) / kMostSegments],
             loads.bands[place(i) % kMostSegments] * chords.length_m[i]);
    };
    if (cell_counts == nullptr) {
      for (int i = 0; i < count; ++i) add_bands(i);
      return;
    }
    std::uint32_t cells[kRoom];
    for (int i = 0; i < count; ++i) {
      cells[i] = cell_count_index(place(i) / kMostSegments, loads.cell[place(i) % kMostSegments]);
#ifndef ECHOFIELD_GPU_LAYOUT
      __builtin_prefetch(cell_counts + cells[i], 1);
#endif
      add_bands(i);
    }
    for (int i = 0; i < count; ++i)
      add_to(cell_counts[cells[i]], loads.pairs[place(i) % kMostSegments] * chords.length_m[i]);
  }

  const UnitView& view_;
  float ms_per_m_;
  ReceiverVolumes volumes_{};
  Segments segments_{};
};

}  // namespace echofield::sim
