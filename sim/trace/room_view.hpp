#pragma once

/// A scene's surfaces as kernels see them, in `Geometry`'s local coordinates.

#include "sim/core/pack_math.hpp"
#include "sim/diffraction/wedge.hpp"
#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

inline constexpr int kMaxMirrors = 256;

struct Surface {
  Bands reflectance;  ///< 1 - absorption
  Bands scattering;
  Bands transmission;
  Bands kept;            ///< reflected or transmitted
  float chance_through;  ///< that a ray is sent through it
  bool scatters_evenly;  ///< the same in every band

  ECHOFIELD_KERNEL bool transmits() const { return chance_through > 0; }
  ECHOFIELD_KERNEL Bands specular() const { return reflectance * (1.0F - scattering); }
};

struct Facet {
  Vec3f normal;
  std::int32_t surface;
  std::int32_t mirror;  ///< -1 if its plane is too small to have image sources
};

/// A plane that makes image sources: all the triangles that lie in it.
struct Mirror {
  Vec3d normal;
  double offset_m;
  Vec3f low, high;  ///< a box round its triangles, with a margin

  ECHOFIELD_KERNEL Vec3d image_of(Vec3d point) const {
    return point - normal * (2 * (dot(normal, point) - offset_m));
  }
};

/// A room that is an axis-aligned box with one surface to each side.
struct Shoebox {
  Vec3d half_size_m;
  std::int32_t surface[3][2];   ///< by axis, then low and high side
  std::int32_t triangle[3][2];  ///< one of each side's

  /// Where a ray from inside meets a side.
  ECHOFIELD_KERNEL Hit exit(Vec3f origin, Vec3f direction) const {
    const Vec3f half = half_size_m.as<float>();
    const Vec3f side{copysignf(half.x, direction.x), copysignf(half.y, direction.y),
                     copysignf(half.z, direction.z)};
    const float x = fabsf((side.x - origin.x) / direction.x);
    const float y = fabsf((side.y - origin.y) / direction.y);
    const float z = fabsf((side.z - origin.z) / direction.z);
    const float distance_m = min(min(x, y), z);
    const int axis = first_bit(int{x <= distance_m} | int{y <= distance_m} << 1 | 4);
    const int high = int{side.x > 0} | int{side.y > 0} << 1 | int{side.z > 0} << 2;
    return {distance_m, triangle[axis][(high >> axis) & 1]};
  }
};

struct RoomView {
  BvhView bvh;
  const Facet* facets;
  const std::int32_t* layer_ranks;  ///< by triangle, from `Layers`; null if there are none
  const Surface* surfaces;
  const Mirror* mirrors;
  const Wedge* wedges;
  int mirror_count, wedge_count;
  bool is_shoebox;
  bool is_sealed_shoebox;  ///< and no ray goes through a side
  Shoebox shoebox;
  float standoff_m;
  float diagonal_m;  ///< of a box round the mesh and the points
  float mean_free_path_m;

  /// Where faces lie on each other, it may be any of them: see `exposed`.
  ECHOFIELD_KERNEL Hit next_hit(Vec3f origin, Vec3f direction) const {
    return is_sealed_shoebox ? shoebox.exit(origin, direction) : bvh.nearest(origin, direction);
  }

  /// The first triangle along a ray, with the material that it has on that side.
  ECHOFIELD_KERNEL Hit nearest(Vec3f origin, Vec3f direction, float length_m = kFar) const {
    return exposed(bvh.nearest(origin, direction, length_m), origin, direction);
  }
  ECHOFIELD_KERNEL Hit exposed(Hit hit, Vec3f origin, Vec3f direction) const {
    if (layer_ranks != nullptr && hit.triangle >= 0)
      hit.triangle = exposed(hit.triangle, origin + direction * hit.distance_m, -direction);
    return hit;
  }

  /// As `Layers::exposed`.
  ECHOFIELD_KERNEL std::int32_t exposed(std::int32_t triangle, Vec3f point, Vec3f side) const {
    if (layer_ranks == nullptr || layer_ranks[triangle] == 0) return triangle;
    return bvh.exposed(triangle, facets[triangle].normal, point, side, layer_ranks);
  }

  /// Where a ray rests after a hit. It stops short along its own line, which is known to be free,
  /// so it cannot land behind a neighbouring wall.
  ECHOFIELD_KERNEL Vec3f landing(Vec3f origin, Vec3f direction, Hit hit) const {
    const float cosine = max(fabsf(dot(direction, facets[hit.triangle].normal)), 1e-6F);
    return origin + direction * max(hit.distance_m - standoff_m / cosine, 0.0F);
  }
};

}  // namespace echofield::sim
