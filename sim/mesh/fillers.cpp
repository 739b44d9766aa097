#include "sim/mesh/fillers.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/geometry/geometry.hpp"

namespace echofield::sim {
namespace {

constexpr int kRays = 64;

/// The roomiest of some points that a mesh encloses, if a person could stand there.
std::optional<Vec3d> standing_room(const Geometry& own) {
  constexpr int kTries = 200;
  const Vec3d size = own.bounds().size();
  std::optional<Vec3d> best;
  double best_m = 0.35;
  Random random(0);
  for (int i = 0; i < kTries; ++i) {
    const Vec3d point =
        own.bounds().low +
        Vec3d{size.x * random.uniform(), size.y * random.uniform(), size.z * random.uniform()};
    const double clearance_m = own.clearance_m(point);
    bool better = clearance_m > best_m;
    for (int ray = 0; ray < kRays && better; ++ray)
      better = std::isfinite(own.distance_m(point, spiral_direction(ray, kRays).as<double>()));
    if (better) std::tie(best, best_m) = std::pair(point, clearance_m);
  }
  return best;
}

/// Whether the other objects lie on most of this one, and would enclose its inside without it.
bool lines_a_room(const Geometry& all, std::span<const std::uint32_t> objects, std::uint32_t object,
                  const Geometry& own, Vec3d inside) {
  constexpr double kTouchM = 0.03;
  int lined = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    const Vec3d way = spiral_direction(ray, kRays).as<double>();
    const double distance_m = own.distance_m(inside, way);
    const bool touches =
        std::ranges::any_of(all.nearby(inside + way * distance_m, kTouchM),
                            [&](const auto& near) { return objects[near.triangle] != object; });
    if (!touches && std::isinf(all.distance_m(inside + way * (distance_m + kTouchM), way)))
      return false;
    lined += int{touches};
  }
  return 2 * lined > kRays;
}

}  // namespace

std::vector<std::uint32_t> find_fillers(const Mesh& mesh, std::span<const std::uint32_t> objects) {
  constexpr std::size_t kMostTriangles = 5000;
  constexpr double kLowestRoomM = 1.8;
  std::map<std::uint32_t, std::vector<Triangle>> members;
  for (std::size_t i = 0; i < objects.size(); ++i) members[objects[i]].push_back(mesh.triangles[i]);
  if (members.size() < 2) return {};

  std::optional<Geometry> all;
  std::vector<std::uint32_t> roomy;
  std::set<std::uint32_t> filler_surfaces, other_surfaces, fillers;
  for (const auto& [object, triangles] : members) {
    Mesh part;
    std::set<std::uint32_t> surfaces;
    for (const Triangle& triangle : triangles) {
      surfaces.insert(triangle.surface);
      if (triangles.size() <= kMostTriangles) part.add_polygon(mesh.corners(triangle), 0);
    }
    if (surfaces.size() == 1 && part.bounds().size().z > kLowestRoomM) {
      const Geometry own(part);
      if (const auto inside = standing_room(own)) {
        if (!all) all.emplace(mesh);
        roomy.push_back(object);
        if (!lines_a_room(*all, objects, object, own, *inside)) continue;
        fillers.insert(object);
        filler_surfaces.insert(triangles[0].surface);
        continue;
      }
    }
    if (triangles.size() > kMostTriangles || surfaces.size() > 1) other_surfaces.merge(surfaces);
  }
  // A space on a roof or a terrace has no room round it, but the material of the others.
  for (const std::uint32_t object : roomy) {
    const std::uint32_t surface = members[object][0].surface;
    if (filler_surfaces.contains(surface) && !other_surfaces.contains(surface) &&
        2 * fillers.size() > roomy.size())
      fillers.insert(object);
  }
  return {fillers.begin(), fillers.end()};
}

}  // namespace echofield::sim
