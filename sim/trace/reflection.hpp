#pragma once

/// What a ray does at a surface.

#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/block.hpp"
#include "sim/trace/image_sources.hpp"
#include "sim/trace/progress.hpp"
#include "sim/trace/walls.hpp"

namespace echofield::sim {

/// The reflections of a block's rays, whose new directions are worked out together.
struct Reflections {
  BlockVectors normal, direction;
  float u[kBlock], v[kBlock];  ///< uniform, for Lambert's law
  float scattered[kBlock];     ///< 1 or 0
  std::int32_t ray[kBlock];
  int count;

  ECHOFIELD_KERNEL void turn(Ray* rays) {
    // The compiler vectorises this loop, whose last lanes may work on earlier reflections.
    const int lanes = divide_up(count, kLanes) * kLanes;
    for (int i = 0; i < lanes; ++i) {
      const float cosine = dot(normal[i], direction[i]);
      const Vec3f diffuse = lambert_chord(normal[i] * copysignf(1, -cosine), u[i], v[i]);
      direction.set(i, normalized(diffuse * scattered[i] +
                                  mirror_direction(direction[i], normal[i]) * (1 - scattered[i])));
    }
    for (int i = 0; i < count; ++i) rays[ray[i]].direction = direction[i];
    count = 0;
  }
};

/// Chooses how a ray leaves its triangle: specularly, or by Lambert's law.
///
/// All bands take one way. Where they scatter unequally, the way is chosen by the bands that the
/// ray carries most of, and the weights make up for it (spectral tracking; Kutz et al. 2017).
ECHOFIELD_KERNEL void reflect(const RoomView& room, const ImageTree& tree, Bands band_importance,
                              std::uint64_t bits, Ray& ray, int number, Reflections& reflections) {
  const auto uniform = [bits](int part) {
    return (static_cast<float>(static_cast<std::int32_t>((bits >> (21 * part)) & 0x1fffff)) +
            0.5F) *
           0x1p-21F;
  };
  const Facet& facet = room.facets[ray.triangle];
  const Surface& surface = room.surfaces[facet.surface];
  float chance = surface.scattering[0];
  if (!surface.scatters_evenly) {
    const Bands importance = ray.weight * band_importance;
    chance = sum(importance * surface.scattering) / sum(importance);
  }
  // Both ways are worked out and one is multiplied by zero: a branch at random costs more.
  const int scatters = uniform(0) < chance ? 1 : 0;
  const auto scattered = static_cast<float>(scatters);
  const float mirrored = 1 - scattered;
  if (!surface.scatters_evenly) {
    ray.weight *= fma(surface.scattering, scattered - mirrored, mirrored) *
                  (1 / (chance * (scattered - mirrored) + mirrored));
  }
  const int place = kGpuLayout ? 0 : reflections.count;
  reflections.normal.set(place, facet.normal);
  reflections.direction.set(place, ray.direction);
  reflections.u[place] = uniform(1);
  reflections.v[place] = uniform(2);
  reflections.scattered[place] = scattered;
  reflections.ray[place] = number;
  reflections.count = place + 1;
  if (ray.image != ImageTree::kNone)
    ray.image = scatters != 0 ? ImageTree::kNone : tree.child(ray.image, facet.mirror);
}

/// Sends a ray through its triangle, or leaves it to be reflected, and says which. It comes out of
/// a thick wall opposite where it went in, so none is lost inside.
ECHOFIELD_KERNEL bool transmit(const RoomView& room, Random& random, Ray& ray) {
  const Facet& facet = room.facets[ray.triangle];
  const Surface& surface = room.surfaces[facet.surface];
  if (!surface.transmits()) return false;
  if (random.uniform() >= surface.chance_through) {
    ray.weight *= surface.reflectance / (surface.kept * (1 - surface.chance_through));
    return false;
  }
  const Vec3f way = facet.normal * copysignf(1, dot(facet.normal, ray.direction));
  const Crossing crossing = cross_wall(room, ray.position, way, ray.triangle);
  ray.weight *= crossing.transmission / (surface.kept * surface.chance_through);
  ray.position = crossing.position;
  ray.length_m += crossing.length_m;
  ray.image =
      ray.image == 0 || ray.image == ImageTree::kThrough ? ImageTree::kThrough : ImageTree::kNone;
  return true;
}

}  // namespace echofield::sim
