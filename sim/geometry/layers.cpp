#include "sim/geometry/layers.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace echofield::sim {
namespace {

/// The same for the triangles of one plane, however they are wound. The shifts keep round numbers
/// away from where it changes.
using PlaneKey = std::array<std::int64_t, 4>;
PlaneKey plane_key(const Corners& corners) {
  const Vec3d area = vector_area(corners);
  const Vec3d normal = area * (std::copysign(1, dot(area, kOblique)) / max(norm(area), 1e-300));
  const auto cell = [](double value) { return std::llround(value * 23 + 0.2719); };
  return {cell(normal.x), cell(normal.y), cell(normal.z), cell(dot(normal, corners[0]))};
}

/// The planes in which the middle or a corner of a triangle lies on one of another surface.
std::set<PlaneKey> layered_planes(const Mesh& mesh, const Geometry& geometry) {
  std::set<PlaneKey> planes;
  const std::vector<Corners>& triangles = geometry.triangles();
  for (std::size_t own = 0; own < triangles.size(); ++own) {
    const auto& [a, b, c] = triangles[own];
    if (!(area_of(triangles[own]) > 0)) continue;
    const Vec3f normal = normal_of(triangles[own]).as<float>();
    const Vec3d middle = centroid(triangles[own]);
    for (const Vec3d& towards : {middle, a, b, c}) {
      const Vec3f point = (middle + (towards - middle) * 0.8).as<float>();
      geometry.bvh().view().visit_layers(point, normal, [&](std::int32_t other, bool /*faces*/) {
        if (mesh.triangles[other].surface != mesh.triangles[own].surface)
          planes.insert({plane_key(triangles[own]), plane_key(triangles[other])});
      });
    }
  }
  return planes;
}

/// Whether a face has a room behind it and none in front, as a rug that is wound downwards does.
bool faces_away(const Geometry& geometry, const Corners& corners) {
  const Vec3d middle = centroid(corners), normal = normal_of(corners),
              lift = normal * (2 * kLayerGapM);
  return geometry.is_roomy(middle - lift, -normal) && !geometry.is_roomy(middle + lift, normal);
}

}  // namespace

Layers::Layers(const Mesh& mesh, const Geometry& geometry) : geometry_(geometry) {
  if (mesh.surfaces.size() < 2 || geometry.is_box()) return;
  const std::set<PlaneKey> planes = layered_planes(mesh, geometry);
  if (planes.empty()) return;

  struct Patch {
    double area_m2 = 0;
    std::vector<std::size_t> triangles;
    PlaneKey plane{};
  };
  std::map<std::pair<std::string_view, PlaneKey>, Patch> by_name;
  for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
    const PlaneKey plane = plane_key(geometry.triangles()[i]);
    if (!planes.contains(plane)) continue;
    Patch& patch = by_name[{mesh.surfaces[mesh.triangles[i].surface], plane}];
    patch.area_m2 += area_of(geometry.triangles()[i]);
    patch.triangles.push_back(i);
    patch.plane = plane;
  }
  // Names decide between equal areas, so that neither rounding nor the order of the faces does.
  std::vector<Patch> patches;
  patches.reserve(by_name.size());
  for (auto& [name, patch] : by_name) patches.push_back(std::move(patch));
  std::ranges::stable_sort(patches, {},
                           [](const Patch& patch) { return -std::round(patch.area_m2 * 1e3); });
  ranks_.resize(mesh.triangles.size());
  std::map<PlaneKey, double> largest_m2;
  for (std::int32_t rank = 1; const Patch& patch : patches) {
    const bool is_cover =
        patch.area_m2 < 0.95 * largest_m2.emplace(patch.plane, patch.area_m2).first->second;
    const bool flipped =
        is_cover && faces_away(geometry, mesh.corners(mesh.triangles[patch.triangles.front()]));
    for (const std::size_t triangle : patch.triangles)
      ranks_[triangle] = rank + (flipped ? kFacing : 0);
    ++rank;
  }
}

std::int32_t Layers::exposed(std::int32_t triangle, Vec3d point, Vec3d side) const {
  if (ranks_.empty() || ranks_[triangle] == 0) return triangle;
  const Vec3d normal = normal_of(geometry_.triangles()[triangle]);
  return geometry_.bvh().view().exposed(triangle, normal.as<float>(), point.as<float>(),
                                        side.as<float>(), ranks_.data());
}

}  // namespace echofield::sim
