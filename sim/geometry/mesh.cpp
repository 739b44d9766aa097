#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

Bounds Mesh::bounds() const {
  Bounds box;
  for (const Triangle& triangle : triangles) {
    for (const Vec3d& corner : corners(triangle)) box.include(corner);
  }
  return box;
}

void Mesh::add_polygon(std::span<const Vec3d> corners, std::uint32_t surface) {
  const auto first = static_cast<std::uint32_t>(vertices.size());
  vertices.insert(vertices.end(), corners.begin(), corners.end());
  for (std::uint32_t i = 2; i < corners.size(); ++i)
    triangles.push_back({{first, first + i - 1, first + i}, surface});
}

Mesh shoebox_mesh(Vec3d size_m) {
  const auto [x, y, z] = size_m;
  Mesh mesh;
  mesh.surfaces = {"floor", "ceiling", "walls"};
  mesh.add_quad({{{0, 0, 0}, {x, 0, 0}, {x, y, 0}, {0, y, 0}}}, 0);
  mesh.add_quad({{{0, 0, z}, {0, y, z}, {x, y, z}, {x, 0, z}}}, 1);
  mesh.add_quad({{{0, 0, 0}, {0, 0, z}, {x, 0, z}, {x, 0, 0}}}, 2);
  mesh.add_quad({{{x, 0, 0}, {x, 0, z}, {x, y, z}, {x, y, 0}}}, 2);
  mesh.add_quad({{{x, y, 0}, {x, y, z}, {0, y, z}, {0, y, 0}}}, 2);
  mesh.add_quad({{{0, y, 0}, {0, y, z}, {0, 0, z}, {0, 0, 0}}}, 2);
  return mesh;
}

}  // namespace echofield::sim
