#pragma once

/// A scene's surfaces as kernels see them, in `Geometry`'s local coordinates.

#include "sim/core/pack_math.hpp"
#include "sim/diffraction/wedge.hpp"
#include "sim/geometry/panels_view.hpp"

namespace echofield::sim {

inline constexpr int kMaxMirrors = 256;

struct Surface {
  Bands reflectance;  ///< 1 - absorption
  Bands scattering;
  Bands transmission;
  Bands kept;            ///< reflected or transmitted
  Bands if_reflected;    ///< what the weight of a ray that is not sent through is multiplied by
  float chance_through;  ///< that a ray is sent through it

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

  /// Where rays from inside meet a side.
  ECHOFIELD_KERNEL Hits exits(const Pack3<kLanes>& origin, const Pack3<kLanes>& direction) const {
    Hits hits{kFar, 0};
    const auto try_axis = [&](int axis, Lanes from_m, Lanes along) {
      const Lanes side_m = times_sign(static_cast<float>(half_size_m[axis]), along);
      const Lanes distance_m = magnitude((side_m - from_m) / along);
      const Ints side = select(side_m > 0.0F, Ints(triangle[axis][1]), Ints(triangle[axis][0]));
      hits.triangle = select(distance_m < hits.distance_m, side, hits.triangle);
      hits.distance_m = min(distance_m, hits.distance_m);
    };
    try_axis(0, origin.x, direction.x);
    try_axis(1, origin.y, direction.y);
    try_axis(2, origin.z, direction.z);
    return hits;
  }
};

struct RoomView {
  BvhView bvh;
  PanelsView panels;  ///< empty unless they are faster
  const Facet* facets;
  const std::int32_t* layer_ranks;  ///< by triangle, from `Layers`; null if there are none
  const Surface* surfaces;
  const Mirror* mirrors;
  const Wedge* wedges;
  int mirror_count, wedge_count;
  bool is_shoebox;
  bool is_sealed_shoebox;  ///< and no ray goes through a side
  bool transmits;
  bool scatters_evenly;  ///< every surface does so alike in all bands
  Shoebox shoebox;
  float standoff_m;
  float diagonal_m;  ///< of a box round the mesh and the points
  float mean_free_path_m;

  /// `nearest`, for the chosen lanes. The others get some triangle, or none.
  ECHOFIELD_KERNEL Hits next_hits(const Pack3<kLanes>& origin, const Pack3<kLanes>& direction,
                                  std::uint32_t lanes) const {
    const bool in_lanes = is_sealed_shoebox || panels.frame_count > 0;
    const Hits hits =
        is_sealed_shoebox ? shoebox.exits(origin, direction) : panels.nearest(origin, direction);
    if (in_lanes && layer_ranks == nullptr) return hits;
    float distances_m[kLanes];
    std::int32_t triangles[kLanes];
    hits.distance_m.store(distances_m);
    hits.triangle.store(triangles);
    for (std::uint32_t left = in_lanes ? 0 : lanes; left != 0; left &= left - 1) {
      const int lane = first_bit(left);
      const Hit hit = bvh.nearest(origin[lane], direction[lane]);
      distances_m[lane] = hit.distance_m;
      triangles[lane] = hit.triangle;
    }
    // In the loop above, this would slow the rooms that have no layers too.
    for (std::uint32_t left = layer_ranks == nullptr ? 0 : lanes; left != 0; left &= left - 1) {
      const int lane = first_bit(left);
      triangles[lane] =
          exposed({distances_m[lane], triangles[lane]}, origin[lane], direction[lane]).triangle;
    }
    return {Lanes::load(distances_m), Ints::load(triangles)};
  }

  /// Those of the chosen lanes in which a surface lies between two points.
  ECHOFIELD_KERNEL std::uint32_t blocked(const Pack3<kLanes>& from, const Pack3<kLanes>& to,
                                         std::uint32_t lanes) const {
    if (panels.frame_count > 0)
      return lanes & lanes_at_most(panels.nearest(from, to.plus(from, -1.0F)).distance_m, 1.0F);
    for (std::uint32_t left = lanes; left != 0; left &= left - 1) {
      const int lane = first_bit(left);
      lanes &= ~(std::uint32_t{!bvh.blocked(from[lane], to[lane])} << lane);
    }
    return lanes;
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

  /// A ray stops short of a hit along its own line, which is known to be free, so it cannot land
  /// behind a neighbouring wall. T is a float or a pack.
  template <class T>
  ECHOFIELD_KERNEL T short_of(T distance_m, T cosine) const {
    return max(distance_m - standoff_m / max(max(cosine, -cosine), T(1e-6F)), T(0));
  }
  ECHOFIELD_KERNEL Vec3f landing(Vec3f origin, Vec3f direction, Hit hit) const {
    return origin +
           direction * short_of(hit.distance_m, dot(direction, facets[hit.triangle].normal));
  }
};

}  // namespace echofield::sim
