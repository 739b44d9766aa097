#include "workflows/library/job/placement.hpp"

#include <algorithm>
#include <set>

#include "io/text/text.hpp"
#include "sim/scene/separation.hpp"
#include "workflows/library/job/faults.hpp"

namespace echofield::workflows {
namespace {

std::string describe(std::string_view role, const io::Point& point) {
  const auto [x, y, z] = point.position_m;
  return fmt::format("{} {} at ({}, {}, {})", role, io::quote(point.name), x, y, z);
}

}  // namespace

std::vector<Vec3d> placed(std::string_view role, const std::vector<io::Point>& points,
                          const sim::Spaces& spaces, const Bounds& box) {
  std::vector<Vec3d> positions;
  for (const io::Point& point : points) {
    const sim::Placement placement = spaces.place(point.position_m);
    if (placement == sim::Placement::on_surface) {
      fail(point.place, describe(role, point) + " lies on a surface; it must be inside the room");
    }
    if (placement == sim::Placement::outside) {
      fail(
          point.place,
          fmt::format("{} is outside the room{}; the room spans x {:g} to {:g}, y {:g} to {:g} and "
                      "z {:g} to {:g} m",
                      describe(role, point),
                      spaces.outdoors() ? " (within a solid, or with no ground below it)"
                      : box.holds(point.position_m) ? " (or within a wall of it)"
                                                    : "",
                      box.low.x, box.high.x, box.low.y, box.high.y, box.low.z, box.high.z));
    }
    positions.push_back(point.position_m);
  }
  return positions;
}

sim::Spaces air_of(const sim::Geometry& geometry, const sim::Scene& scene,
                   const io::Positions& positions, bool has_grid) {
  std::vector<Vec3d> points;
  for (const io::Point& source : positions.sources) points.push_back(source.position_m);
  for (std::size_t i = 0; i < positions.receivers.size() && !has_grid; ++i)
    points.push_back(positions.receivers[i].position_m);
  sim::Spaces spaces(geometry, points);
  if (!spaces.outdoors() || has_grid ||
      std::ranges::any_of(scene.materials, &sim::Material::transmits))
    return spaces;
  const auto any_outdoors = [&](const std::vector<io::Point>& role) {
    return std::ranges::any_of(role, [&](const io::Point& point) {
      return spaces.at(geometry.off_surfaces(point.position_m)) == spaces.outdoors();
    });
  };
  if (any_outdoors(positions.sources) == any_outdoors(positions.receivers)) return spaces;
  return sim::Spaces(geometry);
}

std::vector<bool> shut_off(std::span<const Vec3d> points, const sim::Geometry& geometry,
                           const sim::Spaces& spaces, const sim::Scene& scene) {
  std::vector<bool> shut(points.size());
  if (spaces.count() < 2 || std::ranges::any_of(scene.materials, &sim::Material::transmits))
    return shut;
  const auto space_of = [&](Vec3d point) { return spaces.at(geometry.off_surfaces(point)); };
  std::set<std::optional<int>> sounding;
  for (const Vec3d& source : scene.sources) sounding.insert(space_of(source));
  for (std::size_t i = 0; i < points.size(); ++i) shut[i] = !sounding.contains(space_of(points[i]));
  return shut;
}

void warn_of_shut_off(const io::Positions& positions, const sim::Geometry& geometry,
                      const sim::Spaces& spaces, const sim::Scene& scene, Warnings& warnings) {
  const auto shut = shut_off(scene.receivers, geometry, spaces, scene);
  const auto first = std::ranges::find(shut, true);
  if (first == shut.end()) return;
  const io::Point& receiver = positions.receivers[first - shut.begin()];
  warnings.push_back(fmt::format(
      "{}: {} is shut off from every source, so its rows are silent ({} of {} receivers are)",
      receiver.place, describe("receiver", receiver), std::ranges::count(shut, true), shut.size()));
}

void check_separation(const io::Positions& positions, const sim::Scene& scene) {
  if (const auto pairs = sim::pairs_too_close(scene.sources, scene.receivers); !pairs.empty()) {
    const io::Point& source = positions.sources[pairs.front().source];
    const io::Point& receiver = positions.receivers[pairs.front().receiver];
    fail(receiver.place,
         fmt::format(
             "{} is on top of {} ({}): they are {:.6g} cm apart, and must be at least {} cm",
             describe("receiver", receiver), describe("source", source), source.place,
             100 * norm(source.position_m - receiver.position_m), 100 * sim::kMinSeparationM));
  }
}

}  // namespace echofield::workflows
