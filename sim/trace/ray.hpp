#pragma once

/// A ray at rest between epochs, and rays in flight, which fill the lanes of packs.

#include "sim/core/pack_math.hpp"
#include "sim/core/pack_shuffle.hpp"

namespace echofield::sim {

struct Ray {
  Bands weight;  ///< each band's weights sum to about 1 at the start of an epoch
  Vec3f position;
  float length_m;
  Vec3f direction;
  std::int32_t triangle;  ///< that it has just hit, or -1 at the source
  std::int32_t image;     ///< its node in the ImageTree, while its path is one of those
  std::int32_t zone;
  std::int32_t first_cell;  ///< of the direction in which it left the source
};

/// A value for each band of kLanes rays.
struct BandLanes {
  Lanes bands[kBands];

  ECHOFIELD_KERNEL Lanes& operator[](int band) { return bands[band]; }
  ECHOFIELD_KERNEL const Lanes& operator[](int band) const { return bands[band]; }

  /// `of(lane)` is a reference to that lane's Bands.
  template <class Of>
  static ECHOFIELD_KERNEL BandLanes gather(const Of& of) {
    BandLanes all;
    gather_quads([&](int lane) { return floats_of(&of(lane)); }, all.bands);
    gather_quads([&](int lane) { return floats_of(&of(lane)) + 4; }, all.bands + 4);
    return all;
  }
  template <class Of>
  ECHOFIELD_KERNEL void scatter(const Of& of) const {
    scatter_quads(bands, [&](int lane) { return reinterpret_cast<float*>(&of(lane)); });
    scatter_quads(bands + 4, [&](int lane) { return reinterpret_cast<float*>(&of(lane)) + 4; });
  }

 private:
  static ECHOFIELD_KERNEL const float* floats_of(const Bands* values) {
    return reinterpret_cast<const float*>(values);
  }
};

struct RayPack {
  static constexpr int kFields = kBands + 10;

  BandLanes weight;
  Pack3<kLanes> position, direction;
  Lanes length_m;
  Ints triangle, image;
  Ints number;  ///< of the Ray that it is

  /// Rays `first` on.
  static ECHOFIELD_KERNEL RayPack of(const Ray* rays, int first) {
    rays += first;
    Lanes at[4], along[4];
    gather_quads([&](int lane) { return &rays[lane].position.x; }, at);
    gather_quads([&](int lane) { return &rays[lane].direction.x; }, along);
    Lanes rest[4];
    gather_quads([&](int lane) { return &rays[lane].image; }, rest);
    return {BandLanes::gather([&](int lane) -> const Bands& { return rays[lane].weight; }),
            {at[0], at[1], at[2]},
            {along[0], along[1], along[2]},
            at[3],
            along[3].bits_as<std::int32_t>(),
            rest[0].bits_as<std::int32_t>(),
            Ints::iota() + first};
  }

  /// Writes each lane to `to(lane)`.
  template <class To>
  ECHOFIELD_KERNEL void put(const To& to) const {
    const Lanes at[4] = {position.x, position.y, position.z, length_m};
    const Lanes along[4] = {direction.x, direction.y, direction.z, triangle.bits_as<float>()};
    weight.scatter([&](int lane) -> Bands& { return to(lane).weight; });
    scatter_quads(at, [&](int lane) { return &to(lane).position.x; });
    scatter_quads(along, [&](int lane) { return &to(lane).direction.x; });
    for (int lane = 0; lane < kLanes; ++lane) to(lane).image = image[lane];
  }

  /// Calls `visit(field, its number)`.
  template <class Self, class Visit>
  static ECHOFIELD_KERNEL void each_field(Self& rays, const Visit& visit) {
    ECHOFIELD_UNROLL_LANES
    for (int band = 0; band < kBands; ++band) visit(rays.weight[band], band);
    visit(rays.position.x, kBands);
    visit(rays.position.y, kBands + 1);
    visit(rays.position.z, kBands + 2);
    visit(rays.direction.x, kBands + 3);
    visit(rays.direction.y, kBands + 4);
    visit(rays.direction.z, kBands + 5);
    visit(rays.length_m, kBands + 6);
    visit(rays.triangle, kBands + 7);
    visit(rays.image, kBands + 8);
    visit(rays.number, kBands + 9);
  }
};

/// Rays in no particular order, with an array for each field.
struct RayList {
  float* values;
  int stride;

  /// An odd number of cache lines, so that the arrays do not evict each other. A pack is spare.
  static constexpr int stride_for(int rays) { return divide_up(rays, 32) * 32 + 16; }

  ECHOFIELD_KERNEL RayPack load(int first) const {
    RayPack rays;
    RayPack::each_field(rays, [&]<class T>(Pack<T, kLanes>& field, int number) {
      field = Lanes::load(values + number * stride + first).template bits_as<T>();
    });
    return rays;
  }
  ECHOFIELD_KERNEL void store(const RayPack& rays, std::uint32_t lanes, int first) const {
    float* to = values + first;
    RayPack::each_field(rays, [&, step = stride](const auto& field, int number) {
      field.template bits_as<float>().store_chosen(lanes, to + number * step);
    });
  }
};

}  // namespace echofield::sim
