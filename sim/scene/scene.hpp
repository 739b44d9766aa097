#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/bands.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// Energy coefficients in 0..1. What is transmitted is a part of what is absorbed.
struct Material {
  std::string name;
  BandValues absorption{};
  BandValues scattering{};
  BandValues transmission{};

  bool transmits() const { return transmission != BandValues{}; }
};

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

struct Scene {
  Mesh mesh;
  std::vector<Material> materials;  ///< one for each of mesh.surfaces
  std::vector<Vec3d> sources;
  std::vector<Vec3d> receivers;
  std::vector<Orientation> orientations{};         ///< of the receivers; empty if none is turned
  std::vector<Orientation> source_orientations{};  ///< likewise

  Orientation orientation(std::int64_t receiver) const {
    return orientations.empty() ? Orientation{} : orientations[receiver];
  }
  Orientation source_orientation(std::int64_t source) const {
    return source_orientations.empty() ? Orientation{} : source_orientations[source];
  }
};

}  // namespace echofield::sim
