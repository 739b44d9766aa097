#include "sim/head/sphere_mesh.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sim/core/random.hpp"

namespace echofield::sim {
namespace {

using Edge = std::pair<std::int32_t, std::int32_t>;

/// Counter-clockwise from outside.
struct Face {
  std::array<std::int32_t, 3> corners;
  Vec3d normal;
  double offset;

  Edge opposite(int corner) const { return {corners[(corner + 1) % 3], corners[(corner + 2) % 3]}; }
};

/// On a sphere, the convex hull is the Delaunay mesh. Each point replaces the faces that it sees.
std::vector<Face> convex_hull(std::span<const Vec3d> points) {
  const auto face = [&](std::int32_t a, std::int32_t b, std::int32_t c) {
    const Vec3d normal = cross(points[b] - points[a], points[c] - points[a]);
    return Face{{a, b, c}, normal, dot(normal, points[a])};
  };
  std::vector<Face> faces{face(0, 1, 2), face(0, 2, 1)};
  std::vector<Edge> edges;
  for (std::int32_t point = 3; point < std::ssize(points); ++point) {
    edges.clear();
    std::erase_if(faces, [&](const Face& seen) {
      if (dot(seen.normal, points[point]) <= seen.offset) return false;
      for (int corner = 0; corner < 3; ++corner) edges.push_back(seen.opposite(corner));
      return true;
    });
    std::ranges::sort(edges);
    for (const auto& [from, to] : edges) {
      if (!std::ranges::binary_search(edges, Edge{to, from}))
        faces.push_back(face(from, to, point));
    }
  }
  return faces;
}

}  // namespace

SphereMesh::SphereMesh(std::span<const Vec3f> directions) {
  // Measurements lie on rings, and four points on a circle have no one way to be joined.
  Random random(1);
  std::vector<Vec3d> points;
  for (const Vec3f& direction : directions) {
    const Vec3d nudge{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
    points.push_back(normalized(direction.as<double>() + nudge * 1e-5));
  }
  const std::vector<Face> faces = convex_hull(points);
  std::map<Edge, std::int32_t> owners;
  for (std::int32_t i = 0; i < std::ssize(faces); ++i) {
    for (int corner = 0; corner < 3; ++corner) owners[faces[i].opposite(corner)] = i;
  }
  for (const Face& face : faces) {
    SphereTriangle& triangle = triangles.emplace_back();
    for (int corner = 0; corner < 3; ++corner) {
      const auto [from, to] = face.opposite(corner);
      triangle.duals[corner] = (cross(points[from], points[to]) * (1 / face.offset)).as<float>();
      triangle.corners[corner] = face.corners[corner];
      triangle.neighbours[corner] = owners.at({to, from});
    }
  }
  for (int cell = 0; cell < kCells; ++cell)
    starts.push_back(view().triangle_at(direction_in<1>(cell, 0.5F, 0.5F)[0], 0));
}

}  // namespace echofield::sim
