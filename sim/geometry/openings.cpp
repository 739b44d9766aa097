#include "sim/geometry/openings.hpp"

#include <algorithm>

#include "sim/geometry/geometry.hpp"

namespace echofield::sim {

bool has_opening(const Mesh& mesh) {
  // Of the mesh's size: how far beyond an edge we look, well above the rounding of exported files.
  constexpr double kStep = 1e-4;
  const double step = kStep * norm(mesh.bounds().size());
  const Geometry geometry(mesh);
  return std::ranges::any_of(mesh.triangles, [&](const Triangle& triangle) {
    const auto corners = mesh.corners(triangle);
    const Vec3d normal = normal_of(corners);
    for (int i = 0; i < 3; ++i) {
      const Vec3d edge = corners[(i + 1) % 3] - corners[i];
      const Vec3d middle = corners[i] + edge * 0.4817;
      const Vec3d out = normalized(cross(edge, normal)) * step;
      const Vec3d up = normal * step;
      // Three sides of a square round the edge, from above the triangle to below it: any other
      // surface that meets the edge must cross them. The corners avoid usual angles.
      const std::array path{middle - out * 0.93 + up * 0.01, middle - out * 0.93 + up,
                            middle + out * 1.07 + up,        middle + out * 1.07 - up,
                            middle - out * 0.93 - up,        middle - out * 0.93 - up * 0.01};
      const auto blocked = [&](Vec3d from, Vec3d to) { return !geometry.visible(from, to); };
      if (std::ranges::adjacent_find(path, blocked) == path.end()) return true;
    }
    return false;
  });
}

}  // namespace echofield::sim
