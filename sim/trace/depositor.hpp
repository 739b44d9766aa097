#pragma once

/// Gives rays' energy to the receivers that they pass. For files that include Kokkos.

#include "sim/core/kokkos.hpp"
#include "sim/trace/block.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

ECHOFIELD_KERNEL void add_to(std::int64_t& total, std::int64_t amount) {
  if constexpr (kGpuLayout) {
    atomic_add(total, amount);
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

/// Straight flights.
struct Segments {
  Bands weight[kBlock];  ///< counts for each metre
  BlockVectors start, direction;
  float flown_m[kBlock];  ///< before it
  float length_m[kBlock];
  std::int32_t first_cell[kBlock];
  int count;
};

class Depositor {
 public:
  ECHOFIELD_KERNEL Depositor(const Batch& batch, const TallyView& tally, int unit,
                             std::int64_t copy, bool late)
      : volumes_(late ? batch.units[unit].receivers.late : batch.units[unit].receivers.early),
        receivers_(batch.units[unit].receivers.count),
        origins_m_(tally.origins_m + std::int64_t{unit} * batch.slots),
        counts_(tally.counts_of(copy)),
        cell_counts_(tally.cell_counts_of(copy)),
        ms_per_m_(batch.ms_per_m),
        reciprocal_(batch.units[unit].reciprocal) {}

  ECHOFIELD_KERNEL void deposit(const Segments& segments) const {
    Directed directed[kBlock];
    for (int i = 0; i < segments.count && (kGpuLayout || cell_counts_ != nullptr); ++i) {
      directed[i] = {pair_sums(segments.weight[i]),
                     reciprocal_ ? segments.first_cell[i] : cell_of(-segments.direction[i])};
    }
    if constexpr (!kGpuLayout) {
      if (receivers_ <= kGroup) return deposit_by_receiver(segments, directed);
    }
    deposit_by_segment(segments, directed);
  }

 private:
  static constexpr int kRoom = 4 * kBlock + kWide;
  struct Chords {
    float length_m[kRoom];
    std::int32_t place[kRoom];  ///< (slot × kCountStride + bin) × kBlock + segment
  };
  struct Directed {
    BandPairs weight;
    int cell;
  };

  /// Where lines run through receivers, from their starts. A lane is a pair of one and the other.
  template <int N>
  struct Stretches {
    using P = Pack<float, N>;
    P from_m, to_m;

    /// `offset` leads from a start to the centre of a sphere.
    ECHOFIELD_KERNEL Stretches(Pack3<N> offset, P radius_m2, Pack3<N> d, P length_m) {
      const P along_m = offset.dot(d);
      const Pack3<N> miss{fma(along_m, -d.x, offset.x), fma(along_m, -d.y, offset.y),
                          fma(along_m, -d.z, offset.z)};
      const P half_m = sqrt(max(radius_m2 - miss.dot(miss), P(0)));
      from_m = max(along_m - half_m, P(0));
      to_m = min(along_m + half_m, length_m);
    }
    ECHOFIELD_KERNEL std::uint32_t lanes() const { return lanes_at_most(1e-9F, to_m - from_m); }

    /// Appends the chords of some lanes, and returns how many there are. `place` is that of bin 0.
    ECHOFIELD_KERNEL int append(std::uint32_t chosen, P flown_m, P origin_m, float ms_per_m,
                                P share, typename P::Mask place, Chords& chords,
                                int waiting) const {
      const auto bin = min(bin_at((fma(from_m + to_m, 0.5F, flown_m) - origin_m) * ms_per_m),
                           typename P::Mask(kMaxBins - 1));
      ((to_m - from_m) * share).store_chosen(chosen, chords.length_m + waiting);
      (place + bin * kBlock).store_chosen(chosen, chords.place + waiting);
      return count_bits(chosen);
    }
  };

  /// For receivers too few to fill the lanes, which segments fill instead.
  ECHOFIELD_KERNEL void deposit_by_receiver(const Segments& segments,
                                            const Directed* directed) const {
    for (int slot = 0; slot < receivers_; ++slot) {
      Chords chords;
      int waiting = 0;
      for (int first = 0; first < segments.count; first += kLanes)
        waiting += chords_of_receiver(segments, first, slot, chords, waiting);
      tally(segments, directed, chords, waiting);
    }
  }

  /// Appends the chords of kLanes segments through one receiver, and returns how many there are.
  ECHOFIELD_KERNEL int chords_of_receiver(const Segments& segments, int first, int slot,
                                          Chords& chords, int waiting) const {
    const Spheres& spheres = volumes_.spheres[slot / kWide];
    const Cuts& cuts = volumes_.cuts[slot];
    const Pack3<kLanes> start = segments.start.lanes(first), d = segments.direction.lanes(first);
    const Pack3<kLanes> offset{cuts.centre.x - start.x, cuts.centre.y - start.y,
                               cuts.centre.z - start.z};
    Stretches<kLanes> inside(offset, spheres.radius_m2[slot % kWide], d,
                             Lanes::load(segments.length_m + first));
    for (int cut = 0; cut < kMaxCuts && cuts.distance_m[cut] < kFar; ++cut) {
      const Vec3f normal = cuts.normal[cut];
      const Lanes approach = d.dot(normal) + 1e-20F;
      const Lanes crossing_m = (cuts.distance_m[cut] + offset.dot(normal)) / approach;
      inside.from_m = select(approach < 0.0F, max(inside.from_m, crossing_m), inside.from_m);
      inside.to_m = select(approach < 0.0F, inside.to_m, min(inside.to_m, crossing_m));
    }
    const std::uint32_t in_use = (1U << min(segments.count - first, kLanes)) - 1;
    return inside.append(inside.lanes() & in_use, Lanes::load(segments.flown_m + first),
                         origins_m_[slot], ms_per_m_, spheres.share[slot % kWide],
                         Lanes::Mask::iota() + (slot * kCountStride * kBlock + first), chords,
                         waiting);
  }

  ECHOFIELD_KERNEL void deposit_by_segment(const Segments& segments,
                                           const Directed* directed) const {
    constexpr int kMaxGroups = kMaxUnitReceivers / kGroup;
    std::int32_t near[kBlock * kMaxGroups + kWide];  // segment × kMaxGroups + group
    int near_count = 0;
    for (int i = 0; i < segments.count; ++i) {
      const Vec3f inverse = reciprocal(segments.direction[i]);
      for (int first = 0; first * kGroup < receivers_; first += kWide) {
        Wide entry_m;
        const std::uint32_t groups = volumes_.group_boxes[first / kWide].crossed(
            segments.start[i], inverse, segments.length_m[i], entry_m);
        (Wide::Mask::iota() + (i * kMaxGroups + first)).store_chosen(groups, near + near_count);
        near_count += count_bits(groups);
      }
    }

    Chords chords;
    int waiting = 0;
    for (int pack = 0; pack < near_count * (kGroup / kWide); ++pack) {
      const auto pair = static_cast<std::uint32_t>(near[pack / (kGroup / kWide)]);
      const int slot =
          static_cast<int>(pair % kMaxGroups) * kGroup + pack % (kGroup / kWide) * kWide;
      waiting +=
          chords_of_segment(segments, static_cast<int>(pair / kMaxGroups), slot, chords, waiting);
      if (waiting <= kRoom - kWide && pack + 1 < near_count * (kGroup / kWide)) continue;
      tally(segments, directed, chords, waiting);
      waiting = 0;
    }
  }

  /// Appends a segment's chords through kWide receivers, and returns how many there are.
  ECHOFIELD_KERNEL int chords_of_segment(const Segments& segments, int number, int slot,
                                         Chords& chords, int waiting) const {
    const Spheres& spheres = volumes_.spheres[slot / kWide];
    const Vec3f start = segments.start[number], d = segments.direction[number];
    Stretches<kWide> inside(spheres.centre - start, spheres.radius_m2, {d.x, d.y, d.z},
                            segments.length_m[number]);
    const auto numbers = Wide::Mask::iota();
    std::uint32_t lanes = inside.lanes();
    if (spheres.cut_lanes != 0) {
      for (std::uint32_t cut = lanes & spheres.cut_lanes; cut != 0; cut &= cut - 1) {
        const int lane = first_bit(cut);
        const Stretch kept = volumes_.cuts[slot + lane].stretch(start, d);
        const auto here = (numbers <= lane) & (numbers >= lane);
        inside.from_m = select(here, max(inside.from_m, Wide(kept.from_m)), inside.from_m);
        inside.to_m = select(here, min(inside.to_m, Wide(kept.to_m)), inside.to_m);
      }
      lanes = inside.lanes();
    }
    return inside.append(lanes, segments.flown_m[number], Wide::load(origins_m_ + slot), ms_per_m_,
                         spheres.share, (numbers + slot) * (kCountStride * kBlock) + number, chords,
                         waiting);
  }

  ECHOFIELD_KERNEL void tally(const Segments& segments, const Directed* directed,
                              const Chords& chords, int count) const {
    for (int i = 0; i < count; ++i) {
      const auto place = static_cast<std::uint32_t>(chords.place[i]);
      add_to(counts_[place / kBlock], segments.weight[place % kBlock] * chords.length_m[i]);
    }
    for (int i = 0; i < count && cell_counts_ != nullptr; ++i) {
      const auto place = static_cast<std::uint32_t>(chords.place[i]);
      const Directed& ray = directed[place % kBlock];
      add_to(cell_counts_[place / kBlock / kBinsPerSpan * kCells + ray.cell],
             ray.weight * chords.length_m[i]);
    }
  }

  ReceiverVolumes volumes_;
  int receivers_;
  const float* origins_m_;
  BandCounts* counts_;
  PairCounts* cell_counts_;
  float ms_per_m_;
  bool reciprocal_;
};

}  // namespace echofield::sim
