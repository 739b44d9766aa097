#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

/// Limits on the longest side of a scene.
inline constexpr double kMinSceneSizeM = 0.1;
inline constexpr double kMaxSceneSizeM = 2000;

/// A direction along which no wall is likely to lie, for breaking ties.
inline constexpr Vec3d kOblique{0.3713, 0.5931, 0.7144};

using Corners = std::array<Vec3d, 3>;

/// Along the normal, and as long as the area.
inline Vec3d vector_area(const Corners& c) { return cross(c[1] - c[0], c[2] - c[0]) * 0.5; }
inline double area_of(const Corners& c) { return norm(vector_area(c)); }
inline Vec3d normal_of(const Corners& c) { return normalized(vector_area(c)); }
inline Vec3d centroid(const Corners& c) { return (c[0] + c[1] + c[2]) * (1.0 / 3); }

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
  Corners corners(const Triangle& triangle) const {
    const auto& v = triangle.vertices;
    return {vertices[v[0]], vertices[v[1]], vertices[v[2]]};
  }
  /// Adds a flat convex polygon, given in order round its edge.
  void add_polygon(std::span<const Vec3d> corners, std::uint32_t surface);
  void add_quad(const std::array<Vec3d, 4>& corners, std::uint32_t surface) {
    add_polygon(corners, surface);
  }
};

/// A box from the origin, with the surfaces floor, ceiling and walls, in that order.
Mesh shoebox_mesh(Vec3d size_m);

}  // namespace echofield::sim
