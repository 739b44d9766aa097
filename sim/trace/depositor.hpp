#pragma once

/// Gives rays' energy to the receivers that they pass. For files that include Kokkos.

#include "sim/core/kokkos.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

/// Rays that a thread takes through each step together. A ray's steps wait on each other, and its
/// loops end unpredictably; a block's do neither.
inline constexpr int kBlock = kGpuLayout ? 1 : 64;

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

/// One straight flight.
struct Segment {
  Bands weight;
  Vec3f start, direction;
  float flown_m;  ///< before it
  float length_m;
  std::int32_t first_cell;
};

class Depositor {
 public:
  ECHOFIELD_KERNEL Depositor(const Batch& batch, const TallyView& tally, int unit,
                             std::int64_t sheet, bool late)
      : catchment_(late ? batch.units[unit].listeners.late : batch.units[unit].listeners.early),
        listeners_(batch.units[unit].listeners.count),
        origins_m_(tally.origins_m + std::int64_t{unit} * batch.slots),
        counts_(tally.counts_of(sheet)),
        cell_counts_(tally.cell_counts_of(sheet)),
        ms_per_m_(batch.ms_per_m),
        reciprocal_(batch.units[unit].reciprocal) {}

  /// Takes at most kBlock segments, whose weights are counts for each metre.
  ECHOFIELD_KERNEL void deposit(const Segment* segments, int count) const {
    constexpr int kMaxGroups = kMaxUnitReceivers / kGroup;
    std::int32_t near[kBlock * kMaxGroups + kWide];  // segment × kMaxGroups + group
    int near_count = 0;
    Directed directed[kBlock];
    for (int i = 0; i < count; ++i) {
      const Segment& segment = segments[i];
      const Vec3f inverse = reciprocal(segment.direction);
      for (int first = 0; first * kGroup < listeners_; first += kWide) {
        Wide entry_m;
        const std::uint32_t groups = catchment_.group_boxes[first / kWide].crossed(
            segment.start, inverse, segment.length_m, entry_m);
        (Numbers::iota() + (i * kMaxGroups + first)).store_chosen(groups, near + near_count);
        near_count += count_bits(groups);
      }
      if (kGpuLayout || cell_counts_ != nullptr)
        directed[i] = {pair_sums(segment.weight),
                       reciprocal_ ? segment.first_cell : cell_of(-segment.direction)};
    }

    Chords chords;
    int waiting = 0;
    for (int pack = 0; pack < near_count * (kGroup / kWide); ++pack) {
      const auto pair = static_cast<std::uint32_t>(near[pack / (kGroup / kWide)]);
      const int slot =
          static_cast<int>(pair % kMaxGroups) * kGroup + pack % (kGroup / kWide) * kWide;
      waiting += cut_chords(segments, static_cast<int>(pair / kMaxGroups), slot, chords, waiting);
      if (waiting <= kRoom - kWide && pack + 1 < near_count * (kGroup / kWide)) continue;
      tally(segments, directed, chords, waiting);
      waiting = 0;
    }
  }

 private:
  using Numbers = Wide::Mask;
  static constexpr int kRoom = 4 * kBlock + kWide;
  struct Chords {
    float length_m[kRoom];
    std::int32_t place[kRoom];  ///< (slot × kCountStride + bin) × kBlock + segment
  };
  struct Directed {
    BandPairs weight;
    int cell;
  };

  /// Appends a segment's chords through kWide receivers, and returns how many there are.
  ECHOFIELD_KERNEL int cut_chords(const Segment* segments, int number, int slot, Chords& chords,
                                  int waiting) const {
    const Segment& segment = segments[number];
    const Spheres& spheres = catchment_.spheres[slot / kWide];
    const Vec3f d = segment.direction;
    const Pack3<kWide> offset{spheres.centre.x - segment.start.x,
                              spheres.centre.y - segment.start.y,
                              spheres.centre.z - segment.start.z};
    const Wide along_m = offset.dot(d);
    const Pack3<kWide> miss{fma(along_m, -d.x, offset.x), fma(along_m, -d.y, offset.y),
                            fma(along_m, -d.z, offset.z)};
    const Wide half_m = sqrt(max(spheres.radius_m2 - miss.dot(miss), Wide(0)));
    Wide from_m = max(along_m - half_m, Wide(0));
    Wide to_m = min(along_m + half_m, Wide(segment.length_m));
    std::uint32_t lanes = lanes_at_most(1e-9F, to_m - from_m);
    if (spheres.cut_lanes != 0) {
      for (std::uint32_t cut = lanes & spheres.cut_lanes; cut != 0; cut &= cut - 1) {
        const int lane = first_bit(cut);
        const Stretch kept = catchment_.cuts[slot + lane].stretch(segment.start, d);
        const Numbers here = (Numbers::iota() <= lane) & (Numbers::iota() >= lane);
        from_m = select(here, max(from_m, Wide(kept.from_m)), from_m);
        to_m = select(here, min(to_m, Wide(kept.to_m)), to_m);
      }
      lanes = lanes_at_most(1e-9F, to_m - from_m);
    }
    const Wide flown_m = fma(from_m + to_m, 0.5F, segment.flown_m);
    const Numbers bin =
        min(bin_at((flown_m - Wide::load(origins_m_ + slot)) * ms_per_m_), Numbers(kMaxBins - 1));
    ((to_m - from_m) * spheres.share).store_chosen(lanes, chords.length_m + waiting);
    (((Numbers::iota() + slot) * kCountStride + bin) * kBlock + number)
        .store_chosen(lanes, chords.place + waiting);
    return count_bits(lanes);
  }

  ECHOFIELD_KERNEL void tally(const Segment* segments, const Directed* directed,
                              const Chords& chords, int count) const {
    for (int i = 0; i < count; ++i) {
      const auto place = static_cast<std::uint32_t>(chords.place[i]);
      add_to(counts_[place / kBlock], segments[place % kBlock].weight * chords.length_m[i]);
    }
    for (int i = 0; i < count && cell_counts_ != nullptr; ++i) {
      const auto place = static_cast<std::uint32_t>(chords.place[i]);
      const Directed& ray = directed[place % kBlock];
      add_to(cell_counts_[place / kBlock / kBinsPerSpan * kCells + ray.cell],
             ray.weight * chords.length_m[i]);
    }
  }

  Catchment catchment_;
  int listeners_;
  const float* origins_m_;
  BandCounts* counts_;
  PairCounts* cell_counts_;
  float ms_per_m_;
  bool reciprocal_;
};

}  // namespace echofield::sim
