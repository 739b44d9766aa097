#pragma once

/// Ray queries against a wide bounding-volume hierarchy, for kernels and for the host.

#include "sim/core/pack.hpp"
#include "sim/core/vec3.hpp"

namespace echofield::sim {

inline constexpr float kFar = 1e30F;
/// Faces this near lie on each other, though a file has rounded their corners to millimetres.
inline constexpr float kLayerGapM = 2.5e-3F;
/// Added to the rank of a face whose normal points to the sound.
inline constexpr std::int32_t kFacing = 1 << 29;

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

  /// Calls `visit(triangle, faces)` for each that lies at `point`, square to the unit vector
  /// `side`. `faces` is whether its normal points that way.
  template <class Visit>
  ECHOFIELD_KERNEL void visit_layers(Vec3f point, Vec3f side, const Visit& visit) const {
    constexpr float kParallel = 0.9999F;
    const Vec3f origin = point + side * kLayerGapM, inverse = reciprocal(-side);
    std::int32_t waiting[kStack];
    waiting[0] = 0;
    for (int count = 1; count > 0;) {
      const BvhNode& node = nodes[waiting[--count]];
      Wide entry_m;
      std::uint32_t lanes = node.boxes.crossed(origin, inverse, 2 * kLayerGapM, entry_m);
      for (; lanes != 0; lanes &= lanes - 1) {
        const std::int32_t child = node.child[first_bit(lanes)];
        if (child >= 0) {
          waiting[count++] = child;
          continue;
        }
        const BvhLeaf& leaf = leaves[~child];
        const Wide cosines = leaf.normal.dot(side);
        std::uint32_t met = lanes_at_most(leaf.distances_m(origin, -side), 2 * kLayerGapM) &
                            lanes_at_most(kParallel, max(cosines, -cosines));
        for (; met != 0; met &= met - 1)
          visit(leaf.triangle[first_bit(met)], cosines[first_bit(met)] > 0);
      }
    }
  }

  /// Of the faces at a point of `triangle`, the one that sound meets when it comes from `side`: one
  /// whose normal points there, and then the highest in rank.
  ECHOFIELD_KERNEL std::int32_t exposed(std::int32_t triangle, Vec3f normal, Vec3f point,
                                        Vec3f side, const std::int32_t* ranks) const {
    const bool front = dot(normal, side) > 0;
    std::int32_t best = ranks[triangle] + (front ? kFacing : 0);
    visit_layers(point, front ? normal : -normal, [&](std::int32_t other, bool faces) {
      const std::int32_t score = ranks[other] + (faces ? kFacing : 0);
      triangle = score > best ? other : triangle;
      best = max(best, score);
    });
    return triangle;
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
