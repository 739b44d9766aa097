#include "sim/mesh/weld.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/geometry/directions.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/mesh/first_of.hpp"

namespace echofield::sim {
namespace {

/// For each vertex, the first that lies within `reach_m` of it.
std::vector<std::uint32_t> first_nearby(const Mesh& mesh, const Bounds& box, double reach_m) {
  const double per_m = 1 / (64 * reach_m);
  // The shift keeps round coordinates away from the cells' faces.
  const auto cell = [&](double m) {
    return static_cast<std::uint64_t>(clamp(m * per_m + 1.3719, 0.0, 1e9));
  };
  const auto key = [&](Vec3d point, double shift_m) {
    const Vec3d at = point - box.low;
    return FirstOf::Key{cell(at.x + shift_m), cell(at.y + shift_m), cell(at.z + shift_m)};
  };
  FirstOf table(mesh.vertices.size());
  std::vector<std::uint32_t> firsts(mesh.vertices.size(), FirstOf::kNone);
  for (const Triangle& triangle : mesh.triangles) {
    for (const std::uint32_t vertex : triangle.vertices) {
      std::uint32_t& first = firsts[vertex];
      if (first != FirstOf::kNone) continue;
      const Vec3d point = mesh.vertices[vertex];
      const auto near = [&](std::uint32_t other) {
        const Vec3d gap = mesh.vertices[other] - point;
        return dot(gap, gap) <= reach_m * reach_m;
      };
      const FirstOf::Key low = key(point, -reach_m), high = key(point, reach_m);
      for (std::uint64_t a = low.a; a <= high.a; ++a) {
        for (std::uint64_t b = low.b; b <= high.b; ++b) {
          for (std::uint64_t c = low.c; c <= high.c; ++c)
            first = min(first, table.place({a, b, c}, near));
        }
      }
      if (first == FirstOf::kNone) first = table.place(key(point, 0), near) = vertex;
    }
  }
  return firsts;
}

/// Just off the middle of a triangle, where its normal points.
Vec3d front_of(const Geometry& geometry, const Corners& corners) {
  return centroid(corners) + normal_of(corners) * (32 * geometry.standoff_m());
}

/// Of some rays from a triangle's front, how many meet nothing.
int escapes(const Geometry& geometry, const Corners& corners) {
  constexpr int kRays = 16;
  const Vec3d normal = normal_of(corners), start = front_of(geometry, corners);
  int count = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    const Vec3d way = normalized(normal * 1.1 + spiral_direction(ray, kRays).as<double>());
    count += int{std::isinf(geometry.distance_m(start, way))};
  }
  return count;
}

/// Removes the items that are not marked with 0, and puts its new number in place of each mark.
template <class T>
void keep_marked(std::vector<T>& items, std::vector<std::uint32_t>& marks) {
  std::uint32_t kept = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (marks[i] == FirstOf::kNone) continue;
    std::swap(items[kept], items[i]);
    marks[i] = kept++;
  }
  items.resize(kept);
}

}  // namespace

std::size_t weld(Mesh& mesh) {
  const Bounds box = mesh.bounds();
  const double reach_m = 2e-6 * norm(box.size());
  const std::vector<std::uint32_t> firsts = first_nearby(mesh, box, reach_m);
  for (Triangle& triangle : mesh.triangles) {
    for (std::uint32_t& vertex : triangle.vertices) vertex = firsts[vertex];
  }
  return std::erase_if(mesh.triangles, [&](const Triangle& triangle) {
    const auto [a, b, c] = mesh.corners(triangle);
    return norm(cross(b - a, c - a)) <= 0.01 * reach_m * (norm(b - a) + norm(c - a));
  });
}

std::size_t drop_doubles(Mesh& mesh) {
  const auto sorted = [](const Triangle& triangle) {
    const auto [a, b, c] = triangle.vertices;
    const std::uint32_t low = min(a, min(b, c)), high = max(a, max(b, c));
    return std::array{low, a + b + c - low - high, high};
  };
  FirstOf table(mesh.triangles.size());
  std::map<std::uint32_t, std::vector<Triangle>> rivals;
  std::uint32_t kept = 0;
  for (const Triangle triangle : mesh.triangles) {
    const auto own = sorted(triangle);
    std::uint32_t& first = table.place({own[0], own[1], own[2]}, [&](std::uint32_t other) {
      return sorted(mesh.triangles[other]) == own;
    });
    if (first == FirstOf::kNone) {
      mesh.triangles[first = kept++] = triangle;
    } else if (mesh.triangles[first].surface != triangle.surface) {
      rivals[first].push_back(triangle);
    }
  }
  const std::size_t before = mesh.triangles.size();
  mesh.triangles.resize(kept);
  if (rivals.empty()) return before - kept;

  const Geometry geometry(mesh);
  const Spaces spaces(geometry);
  std::vector<double> areas_m2(mesh.surfaces.size());
  const auto add_area = [&](const Triangle& triangle) {
    areas_m2[triangle.surface] += area_of(mesh.corners(triangle));
  };
  std::ranges::for_each(mesh.triangles, add_area);
  for (const auto& [index, others] : rivals) std::ranges::for_each(others, add_area);

  // A name beats none, and a rug its floor. Then the names decide, so that the faces' order does
  // not.
  const auto rank = [&](const Triangle& triangle) {
    const std::string& name = mesh.surfaces[triangle.surface];
    return std::tuple(name.empty(), escapes(geometry, mesh.corners(triangle)),
                      std::round(areas_m2[triangle.surface] * 1e3), name);
  };
  // A named facade counts wherever there is ground before it, since a job may put points there.
  const auto faces_air = [&](const Triangle& triangle) {
    constexpr double kGroundM = 1;
    const Vec3d front = front_of(geometry, mesh.corners(triangle));
    const double foot_m = front.z - geometry.distance_m(front, {0, 0, -1});
    return spaces.at(front) || (!mesh.surfaces[triangle.surface].empty() &&
                                std::abs(foot_m - geometry.bounds().low.z) < kGroundM);
  };
  for (auto& [index, all] : rivals) {
    all.push_back(mesh.triangles[index]);
    std::ranges::sort(all, {}, rank);
    const Triangle first = mesh.triangles[index] = all.front();
    const auto back = std::ranges::find_if(all, [&](const Triangle& other) {
      return dot(normal_of(mesh.corners(other)), normal_of(mesh.corners(first))) < 0;
    });
    if (back != all.end() && faces_air(first) && faces_air(*back)) mesh.triangles.push_back(*back);
  }
  return before - mesh.triangles.size();
}

void drop_unused(Mesh& mesh) {
  std::vector<std::uint32_t> vertices(mesh.vertices.size(), FirstOf::kNone);
  std::vector<std::uint32_t> surfaces(mesh.surfaces.size(), FirstOf::kNone);
  for (const Triangle& triangle : mesh.triangles) {
    for (const std::uint32_t vertex : triangle.vertices) vertices[vertex] = 0;
    surfaces[triangle.surface] = 0;
  }
  keep_marked(mesh.vertices, vertices);
  keep_marked(mesh.surfaces, surfaces);
  for (Triangle& triangle : mesh.triangles) {
    for (std::uint32_t& vertex : triangle.vertices) vertex = vertices[vertex];
    triangle.surface = surfaces[triangle.surface];
  }
  mesh.vertices.shrink_to_fit();
  mesh.triangles.shrink_to_fit();
}

}  // namespace echofield::sim
