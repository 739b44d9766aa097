#include "sim/trace/mirrors.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// Files often round coordinates to a millimetre.
constexpr double kFlatnessM = 1e-3;
constexpr double kLeastCosine = 0.9995;
constexpr double kLeastAreaShare = 1e-4;
constexpr std::size_t kMaxCandidates = 4 * std::size_t{kMaxMirrors};

struct Plane {
  Vec3d normal;
  double offset_m;
  double area_m2 = 0;
  Bounds box{};
  std::vector<std::int32_t> triangles{};

  bool holds(const Corners& corners, Vec3d their_normal) const {
    return std::abs(dot(normal, their_normal)) > kLeastCosine &&
           std::ranges::all_of(corners, [this](Vec3d corner) {
             return std::abs(dot(normal, corner) - offset_m) < kFlatnessM;
           });
  }
};

/// Large triangles come first, so that each plane is that of its best-defined member.
std::vector<Plane> merge(const std::vector<Corners>& triangles, const std::vector<Vec3d>& areas) {
  std::vector<std::int32_t> order(triangles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t i) { return -dot(areas[i], areas[i]); });
  std::vector<Plane> planes;
  for (const std::int32_t index : order) {
    if (!(norm(areas[index]) > 0)) break;
    const Corners& corners = triangles[index];
    const Vec3d normal = normalized(areas[index]);
    auto plane =
        std::ranges::find_if(planes, [&](const Plane& p) { return p.holds(corners, normal); });
    if (plane == planes.end()) {
      if (planes.size() == kMaxCandidates) continue;
      plane = planes.insert(plane, Plane{normal, dot(normal, corners[0])});
    }
    plane->area_m2 += norm(areas[index]);
    plane->triangles.push_back(index);
    for (const Vec3d& corner : corners) plane->box.include(corner);
  }
  std::ranges::stable_sort(planes, {}, [](const Plane& plane) { return -plane.area_m2; });
  return planes;
}

std::optional<Shoebox> as_shoebox(const std::vector<Plane>& planes, const Mesh& mesh,
                                  const Geometry& geometry) {
  if (planes.size() != 6 || !geometry.is_box()) return std::nullopt;
  Shoebox box{geometry.bounds().size() * 0.5, {}, {}};
  for (const Plane& plane : planes) {
    const int axis = std::abs(plane.normal.x) > 0.5 ? 0 : std::abs(plane.normal.y) > 0.5 ? 1 : 2;
    const int side = plane.box.centre()[axis] > 0 ? 1 : 0;
    const std::uint32_t surface = mesh.triangles[plane.triangles[0]].surface;
    if (std::ranges::any_of(plane.triangles, [&](std::int32_t triangle) {
          return mesh.triangles[triangle].surface != surface;
        }))
      return std::nullopt;
    box.surface[axis][side] = static_cast<std::int32_t>(surface);
    box.triangle[axis][side] = plane.triangles[0];
  }
  return box;
}

}  // namespace

Mirrors find_mirrors(const Mesh& mesh, const Geometry& geometry) {
  Mirrors mirrors;
  std::vector<Vec3d> areas;
  double total_m2 = 0;
  for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
    const Vec3d area = areas.emplace_back(vector_area(geometry.triangles()[i]));
    total_m2 += norm(area);
    mirrors.facets.push_back({(area * (1 / max(norm(area), 1e-300))).as<float>(),
                              static_cast<std::int32_t>(mesh.triangles[i].surface), -1});
  }

  const std::vector<Plane> planes = merge(geometry.triangles(), areas);
  mirrors.shoebox = as_shoebox(planes, mesh, geometry);
  const double margin_m = 2 * kFlatnessM + 16 * geometry.standoff_m();
  const Vec3d margin{margin_m, margin_m, margin_m};
  for (const Plane& plane : planes) {
    const bool small = !mirrors.shoebox && plane.area_m2 < kLeastAreaShare * total_m2;
    if (small || mirrors.planes.size() == kMaxMirrors) break;
    for (const std::int32_t triangle : plane.triangles) {
      mirrors.facets[triangle].mirror = static_cast<std::int32_t>(mirrors.planes.size());
    }
    mirrors.planes.push_back({plane.normal, plane.offset_m, (plane.box.low - margin).as<float>(),
                              (plane.box.high + margin).as<float>()});
  }
  return mirrors;
}

}  // namespace echofield::sim
