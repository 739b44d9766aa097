#pragma once

/// Ray queries against a wide bounding-volume hierarchy, for kernels and for the host.

#include "sim/core/pack.hpp"
#include "sim/core/vec3.hpp"

namespace echofield::sim {

inline constexpr float kFar = 1e30F;

/// 1 / direction, finite even along an axis.
ECHOFIELD_KERNEL Vec3f reciprocal(Vec3f d) {
  const auto invert = [](float x) { return 1 / (fabsf(x) < 1e-20F ? 1e-20F : x); };
  return {invert(d.x), invert(d.y), invert(d.z)};
}

/// kWide axis-aligned boxes. An unused one has a negative size.
struct Boxes {
  Pack3<kWide> centre, half_size;

  /// The lanes that a ray meets within `length_m`, and where it enters them.
  ECHOFIELD_KERNEL std::uint32_t crossed(Vec3f origin, Vec3f inverse, float length_m,
                                         Wide& entry_m) const {
    const Wide x = (centre.x - origin.x) * inverse.x;
    const Wide y = (centre.y - origin.y) * inverse.y;
    const Wide z = (centre.z - origin.z) * inverse.z;
    const Wide sx = fabsf(inverse.x), sy = fabsf(inverse.y), sz = fabsf(inverse.z);
    entry_m = max(max(fma(-half_size.x, sx, x), fma(-half_size.y, sy, y)),
                  max(fma(-half_size.z, sz, z), Wide(0)));
    const Wide exit_m = min(min(fma(half_size.x, sx, x), fma(half_size.y, sy, y)),
                            min(fma(half_size.z, sz, z), Wide(length_m)));
    return lanes_at_most(entry_m, exit_m);
  }
  void clear() { *this = {{0, 0, 0}, {-1, -1, -1}}; }
  void set(int lane, const Bounds& box, double margin_m) {
    centre.set(lane, box.centre());
    half_size.set(lane, box.size() * 0.5 + Vec3d{margin_m, margin_m, margin_m});
  }
};

struct BvhNode {
  Boxes boxes;
  std::int32_t child[kWide];  ///< a node's index, or the complement of a leaf's
};

/// kWide triangles, each as three affine functions of position: the height above its plane and two
/// barycentric coordinates (Baldwin and Weber 2016). An unused lane is all zeros.
struct BvhLeaf {
  Pack3<kWide> normal, u, v;
  Wide normal_offset, u_offset, v_offset;
  std::int32_t triangle[kWide];

  /// How far along a ray each triangle lies; kFar if it is missed.
  ECHOFIELD_KERNEL Wide distances_m(Vec3f origin, Vec3f direction) const {
    const Wide t = normal.dot(origin, normal_offset) / normal.dot(-direction);
    const Wide a = fma(t, u.dot(direction), u.dot(origin, u_offset));
    const Wide b = fma(t, v.dot(direction), v.dot(origin, v_offset));
    // A ray along the plane gives NaN or infinity, which fails through the last operand.
    return select(min(min(min(a, b), t), 1.0F - a - b) >= 0.0F, t, Wide(kFar));
  }
};

struct Hit {
  float distance_m;
  std::int32_t triangle;  ///< -1 if nothing was hit
};

struct BvhView {
  /// The builder bounds the depth so that this holds every waiting child.
  static constexpr int kMaxDepth = kWide == 4 ? 20 : 14;
  static constexpr int kStack = kMaxDepth * (kWide - 1) + 1;

  const BvhNode* nodes;
  const BvhLeaf* leaves;

  ECHOFIELD_KERNEL Hit nearest(Vec3f origin, Vec3f direction, float length_m = kFar) const {
    return walk<false>(origin, direction, length_m);
  }
  ECHOFIELD_KERNEL bool blocked(Vec3f from, Vec3f to) const {
    return walk<true>(from, to - from, 1).triangle >= 0;
  }

 private:
  template <bool kAnyHit>
  ECHOFIELD_KERNEL Hit walk(Vec3f origin, Vec3f direction, float length_m) const {
    const Vec3f inverse = reciprocal(direction);
    std::int32_t waiting[kStack];
    float waiting_entry_m[kStack];
    int count = 0;
    Hit hit{length_m, -1};
    for (std::int32_t index = 0;;) {
      const BvhNode& node = nodes[index];
      Wide entry_m;
      std::uint32_t lanes = node.boxes.crossed(origin, inverse, hit.distance_m, entry_m);
      const int first = count;
      Wide nearest_m = hit.distance_m;
      Wide::Mask triangles = hit.triangle;
      for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = first_bit(lanes);
        const std::int32_t child = node.child[lane];
        if (child >= 0) {
          // The nearest of this node's children ends on top.
          int place = count++;
          for (; !kAnyHit && place > first && waiting_entry_m[place - 1] < entry_m[lane]; --place) {
            waiting[place] = waiting[place - 1];
            waiting_entry_m[place] = waiting_entry_m[place - 1];
          }
          waiting[place] = child;
          waiting_entry_m[place] = entry_m[lane];
          continue;
        }
        const BvhLeaf& leaf = leaves[~child];
        const Wide distances_m = leaf.distances_m(origin, direction);
        triangles = select(distances_m < nearest_m, Wide::Mask::load(leaf.triangle), triangles);
        nearest_m = min(distances_m, nearest_m);
      }
      hit.distance_m = lowest(nearest_m);
      hit.triangle = triangles[first_bit(lanes_at_most(nearest_m, hit.distance_m))];
      if (kAnyHit && hit.triangle >= 0) return hit;
      do {
        if (count == 0) return hit;
        index = waiting[--count];
      } while (waiting_entry_m[count] > hit.distance_m);
    }
  }
};

}  // namespace echofield::sim
