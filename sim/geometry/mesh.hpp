#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// Limits on the longest side of a scene.
inline constexpr double kMinSceneSizeM = 0.1;
inline constexpr double kMaxSceneSizeM = 2000;

struct Triangle {
  std::array<std::uint32_t, 3> vertices{};
  std::uint32_t surface = 0;  ///< index into Mesh::surfaces
};

/// Metres, z up. Triangles have two sides. Their winding matters only where they lie on each other:
/// see `Layers`.
struct Mesh {
  std::vector<Vec3d> vertices;
  std::vector<Triangle> triangles;
  std::vector<std::string> surfaces;  ///< names; "" is the unnamed surface

  Bounds bounds() const;
  std::array<Vec3d, 3> corners(const Triangle& triangle) const {
    const auto& v = triangle.vertices;
    return {vertices[v[0]], vertices[v[1]], vertices[v[2]]};
  }
  /// Adds a flat convex quadrilateral, given in order round its edge.
  void add_quad(const std::array<Vec3d, 4>& corners, std::uint32_t surface);
};

/// A box from the origin, with the surfaces floor, ceiling and walls, in that order.
Mesh shoebox_mesh(Vec3d size_m);

}  // namespace echofield::sim
