#pragma once

#include <span>
#include <vector>

#include "sim/echogram/grid.hpp"

namespace echofield::sim {

struct SphereTriangle {
  Vec3f duals[3];  ///< each gives a direction's share of one corner, as a dot product
  std::int32_t corners[3];
  std::int32_t neighbours[3];  ///< across the edge opposite each corner
};

/// Three of a mesh's directions, with shares that sum to 1.
struct Blend {
  std::int32_t corners[3];
  float shares[3];
};

struct SphereMeshView {
  const SphereTriangle* triangles;
  const std::int32_t* starts;  ///< by cell: a triangle in or near it

  /// Walks towards the direction. On a Delaunay mesh only rounding can keep that from ending.
  ECHOFIELD_KERNEL std::int32_t triangle_at(Vec3f direction, std::int32_t at) const {
    constexpr int kMostSteps = 4096;
    for (int step = 0; step < kMostSteps; ++step) {
      std::int32_t next = at;
      float least = -1e-4F;
      for (int corner = 0; corner < 3; ++corner) {
        const float share = dot(triangles[at].duals[corner], direction);
        if (share >= least) continue;
        least = share;
        next = triangles[at].neighbours[corner];
      }
      if (next == at) break;
      at = next;
    }
    return at;
  }

  ECHOFIELD_KERNEL Blend blend(Vec3f direction) const {
    const SphereTriangle& found = triangles[triangle_at(direction, starts[cell_of(direction)])];
    const auto share = [&](int corner) { return max(dot(found.duals[corner], direction), 1e-20F); };
    const float scale = 1 / (share(0) + share(1) + share(2));
    return {{found.corners[0], found.corners[1], found.corners[2]},
            {share(0) * scale, share(1) * scale, share(2) * scale}};
  }
};

/// The Delaunay triangles of distinct unit vectors that leave no hemisphere empty.
struct SphereMesh {
  std::vector<SphereTriangle> triangles;
  std::vector<std::int32_t> starts;

  explicit SphereMesh(std::span<const Vec3f> directions);
  SphereMeshView view() const { return {triangles.data(), starts.data()}; }
};

}  // namespace echofield::sim
