#include "sim/trace/zones.hpp"

#include <algorithm>

namespace echofield::sim {
namespace {

struct Candidate {
  Vec3d point;
  double openness_m;
};

/// Greedily, from the most open point down, so that centres tend to the middles of rooms.
std::vector<Vec3d> choose_centres(const Geometry& geometry, std::span<const Candidate> candidates,
                                  double reach_m) {
  std::vector<Vec3d> centres;
  for (const Candidate& candidate : candidates) {
    const bool covered = std::ranges::any_of(centres, [&](Vec3d centre) {
      return norm(centre - candidate.point) < reach_m && geometry.visible(candidate.point, centre);
    });
    if (!covered) centres.push_back(candidate.point);
  }
  return centres;
}

/// The harmonic mean of the distances to the walls all round: small near any wall, or in a doorway.
double openness_m(const Geometry& geometry, Vec3d point) {
  constexpr int kRays = 6;
  double sum = 1e-9;
  for (int ray = 0; ray < kRays; ++ray) {
    const double sign = ray < 3 ? 1 : -1;
    const Vec3d axis{ray % 3 == 0 ? sign : 0, ray % 3 == 1 ? sign : 0, ray % 3 == 2 ? sign : 0};
    sum += 1 / max(geometry.distance_m(point, axis), 1e-9);
  }
  return kRays / sum;
}

}  // namespace

Zones make_zones(const Room& room, std::span<const Vec3d> receivers) {
  constexpr std::size_t kMostReceiversTried = 128;
  const Geometry& geometry = room.geometry();
  std::vector<Candidate> candidates;
  const auto add = [&](Vec3d point) { candidates.push_back({point, openness_m(geometry, point)}); };
  std::ranges::for_each(room.air_points(), add);
  const std::size_t step = divide_up(receivers.size(), kMostReceiversTried);
  for (std::size_t i = 0; i < receivers.size(); i += step) add(receivers[i]);
  std::ranges::stable_sort(candidates, {}, [](const Candidate& c) { return -c.openness_m; });

  double reach_m = 2.0 * room.view().mean_free_path_m;
  std::vector<Vec3d> centres = choose_centres(geometry, candidates, reach_m);
  while (centres.size() > kMaxZones && reach_m < room.view().diagonal_m) {
    centres = choose_centres(geometry, candidates, reach_m *= 1.3);
  }

  Zones zones{};
  zones.count = min(static_cast<int>(centres.size()), kMaxZones);
  for (int zone = 0; zone < zones.count; ++zone)
    zones.centres[zone] = geometry.local(centres[zone]).as<float>();
  const auto blocked = [&](const auto& from, const auto& to, std::uint32_t /*lanes*/) {
    return std::uint32_t{geometry.bvh().view().blocked(from[0], to[0])};
  };
  const auto never = [](const auto&...) { return std::uint32_t{0}; };
  for (const Vec3d& receiver : receivers) {
    const Vec3f point = geometry.local(receiver).as<float>();
    const Pack3<kLanes> points{point.x, point.y, point.z};
    const int zone = zones.find(points, -1, 1, blocked)[0];
    zones.has_receivers[zone < 0 ? zones.find(points, 0, 1, never)[0] : zone] = true;
  }
  return zones;
}

}  // namespace echofield::sim
