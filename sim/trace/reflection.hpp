#pragma once

/// What rays do at surfaces.

#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/image_tree.hpp"
#include "sim/trace/ray.hpp"
#include "sim/trace/walls.hpp"

namespace echofield::sim {

/// The facets of a pack's triangles.
struct FacetPack {
  Pack3<kLanes> normal;
  std::int32_t surface[kLanes];

  ECHOFIELD_KERNEL FacetPack(const RoomView& room, Ints triangles) {
    std::uint32_t offsets[kLanes];
    (triangles.bits_as<std::uint32_t>() * sizeof(Facet)).store(offsets);
    const char* facets = reinterpret_cast<const char*>(room.facets);
    Lanes rows[4];
    gather_quads([&](int lane) { return facets + offsets[lane]; }, rows);
    normal = {rows[0], rows[1], rows[2]};
    rows[3].bits_as<std::int32_t>().store(surface);
  }

  ECHOFIELD_KERNEL BandLanes of_surfaces(const RoomView& room, Bands Surface::*values) const {
    const Surface* surfaces = room.surfaces;
    return BandLanes::gather(
        [&](int lane) -> const Bands& { return surfaces[surface[lane]].*values; });
  }
};

/// From the lowest `bits` bits of each word; above 0 and below 1.
ECHOFIELD_KERNEL Lanes uniform_of(Words words, int bits) {
  const Lanes steps = (words & ((1U << bits) - 1)).bits_as<std::int32_t>().as<float>();
  return (steps + 0.5F) * (1 / static_cast<float>(1 << bits));
}

/// The random numbers of one flight of every ray.
class Dice {
 public:
  ECHOFIELD_KERNEL Dice(Random random, int flight) : bits_(random.bits()) {
    const auto root = static_cast<std::uint64_t>(std::sqrt(4.0 * (flight % 16) + 2) * 0x1p32);
    stride_ = static_cast<std::uint32_t>(root);
  }

  /// In steps of an irrational number, so that neighbours, as a ray's children are, choose
  /// differently. Flights take different steps, or a ray's choices would follow from each other.
  ECHOFIELD_KERNEL Lanes for_scattering(Ints number) const {
    const Words turns =
        number.bits_as<std::uint32_t>() * stride_ + static_cast<std::uint32_t>(bits_);
    return uniform_of(turns >> 10, 22);
  }
  ECHOFIELD_KERNEL Words for_direction(Ints number) const {
    return mixed(counter(number, bits_ >> 32));
  }
  ECHOFIELD_KERNEL Lanes for_walls(Ints number) const {
    return uniform_of(mixed(counter(number, bits_ >> 16)), 22);
  }

 private:
  static ECHOFIELD_KERNEL Words counter(Ints number, std::uint64_t key) {
    return number.bits_as<std::uint32_t>() * 0x9e3779b9U + static_cast<std::uint32_t>(key);
  }
  std::uint64_t bits_;
  std::uint32_t stride_;
};

/// Sends some rays through their triangles, and returns which. They come out of a thick wall
/// opposite where they went in, so none is lost inside. The others are left to be reflected.
ECHOFIELD_KERNEL Ints transmit(const RoomView& room, const FacetPack& facets, const Dice& dice,
                               std::uint32_t lanes, RayPack& rays) {
  float chances[kLanes];
  for (int lane = 0; lane < kLanes; ++lane)
    chances[lane] = room.surfaces[facets.surface[lane]].chance_through;
  const Ints through = dice.for_walls(rays.number) < Lanes::load(chances);
  const BandLanes factor = facets.of_surfaces(room, &Surface::if_reflected);
  for (int band = 0; band < kBands; ++band)
    rays.weight[band] *= select(through, Lanes(1), factor[band]);
  for (lanes &= lanes_of(through); lanes != 0; lanes &= lanes - 1) {
    const int lane = first_bit(lanes);
    const Vec3f normal = facets.normal[lane];
    const Vec3f way = normal * copysignf(1, dot(normal, rays.direction[lane]));
    const Crossing crossing = cross_wall(room, rays.position[lane], way, rays.triangle[lane]);
    const Surface& surface = room.surfaces[facets.surface[lane]];
    const Bands gain = crossing.transmission / (surface.kept * surface.chance_through);
    for (int band = 0; band < kBands; ++band)
      rays.weight[band].set(lane, rays.weight[band][lane] * gain[band]);
    rays.position.set(lane, crossing.position);
    rays.length_m.set(lane, rays.length_m[lane] + crossing.length_m);
    const bool direct = rays.image[lane] == 0 || rays.image[lane] == ImageTree::kThrough;
    rays.image.set(lane, direct ? ImageTree::kThrough : ImageTree::kNone);
  }
  return through;
}

/// Chooses the rays that are scattered, of those that have not gone `through`.
///
/// All bands take one way. Where they scatter unequally, the way is chosen by the bands that the
/// ray carries most of, and the weights make up for it (spectral tracking; Kutz et al. 2017).
ECHOFIELD_KERNEL Ints choose_scattered(const RoomView& room, const FacetPack& facets,
                                       const Bands& band_importance, Lanes uniform, Ints through,
                                       BandLanes& weight) {
  const BandLanes scattering = facets.of_surfaces(room, &Surface::scattering);
  if (room.scatters_evenly) return uniform < scattering[0];
  Lanes all = 0, part = 0;
  ECHOFIELD_UNROLL_LANES
  for (int band = 0; band < kBands; ++band) {
    const Lanes importance = weight[band] * band_importance[band];
    all += importance;
    part = fma(importance, scattering[band], part);
  }
  const Ints scattered = uniform * all < part;
  const Lanes per_chance = all / select(scattered, part, all - part);
  const Lanes slope = select(through, Lanes(0), select(scattered, per_chance, -per_chance));
  const Lanes base = select(through, Lanes(1), select(scattered, Lanes(0), per_chance));
  ECHOFIELD_UNROLL_LANES
  for (int band = 0; band < kBands; ++band) weight[band] *= fma(scattering[band], slope, base);
  return scattered;
}

/// Turns the rays at their triangles: through them, specularly, or by Lambert's law. Returns those
/// that went through.
ECHOFIELD_KERNEL std::uint32_t leave_surfaces(const RoomView& room, const ImageTree& tree,
                                              const Bands& band_importance, const Dice& dice,
                                              std::uint32_t lanes, RayPack& rays) {
  const FacetPack facets(room, rays.triangle);
  const Ints through = room.transmits ? transmit(room, facets, dice, lanes, rays) : Ints(0);
  const Ints scattered = choose_scattered(room, facets, band_importance,
                                          dice.for_scattering(rays.number), through, rays.weight);

  // As `lambert_direction`.
  const Words word = dice.for_direction(rays.number);
  const Lanes z = fma(uniform_of(word, 16), -2.0F, 1.0F), radius = sqrt(1.0F - z * z);
  const SinCos<Lanes> angle = sin_cos_turns(uniform_of(word >> 16, 16) - 0.5F);
  const Lanes cosine = rays.direction.dot(facets.normal);
  const Lanes lift = select(scattered, times_sign(-kLambertLift, cosine), cosine * -2.0F);
  const Pack3<kLanes> turned =
      Pack3<kLanes>{select(scattered, radius * angle.cos, rays.direction.x),
                    select(scattered, radius * angle.sin, rays.direction.y),
                    select(scattered, z, rays.direction.z)}
          .plus(facets.normal, lift);
  const Pack3<kLanes> unit = turned * (1.0F / sqrt(turned.dot(turned)));
  rays.direction = {select(through, rays.direction.x, unit.x),
                    select(through, rays.direction.y, unit.y),
                    select(through, rays.direction.z, unit.z)};

  const Ints mirrored = (scattered ^ -1) & (rays.image >= 0);
  rays.image = select(through | mirrored, rays.image, Ints(ImageTree::kNone));
  if (std::uint32_t imaged = lanes & lanes_of(mirrored) & ~lanes_of(through); imaged != 0) {
    std::int32_t images[kLanes];
    rays.image.store(images);
    for (; imaged != 0; imaged &= imaged - 1) {
      const int lane = first_bit(imaged);
      images[lane] = tree.child(images[lane], room.facets[rays.triangle[lane]].mirror);
    }
    rays.image = Ints::load(images);
  }
  return lanes_of(through);
}

}  // namespace echofield::sim
