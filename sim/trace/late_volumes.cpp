#include "sim/trace/late_volumes.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// How far away the volumes of a blend may lie: in mean free paths, and as a share of the distance
/// to the nearest edge.
constexpr double kReachInFreePaths = 0.5, kReachOfEdge = 0.7;
constexpr double kSpacingInReaches = 0.56;

double squared(Vec3d offset) { return dot(offset, offset); }

/// Sound changes over the distance to the nearest edge, such as that of a door.
double reach_m(const Room& room, Vec3d point) {
  const Vec3f local = room.geometry().local(point).as<float>();
  double least_m = kReachInFreePaths * room.view().mean_free_path_m;
  for (const Wedge& edge : room.edges()) {
    const float along_m = clamp(dot(local - edge.start, edge.axis), 0.0F, edge.length_m);
    least_m = min<double>(least_m, kReachOfEdge * norm(local - edge.at(along_m)));
  }
  return max(least_m, 1e-3);
}

/// Those with the fewest neighbours come first, so that a grid's corners and edges are chosen.
std::vector<std::int32_t> choose(const Geometry& geometry, std::span<const Vec3d> points,
                                 std::span<const double> reaches_m) {
  std::vector<int> neighbours(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const Vec3d& other : points)
      neighbours[i] += int{squared(other - points[i]) < reaches_m[i] * reaches_m[i] * 0.6};
  }
  std::vector<std::int32_t> order(points.size()), chosen;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t i) { return neighbours[i]; });
  for (const std::int32_t i : order) {
    const double spacing_m = kSpacingInReaches * reaches_m[i];
    const bool covered = std::ranges::any_of(chosen, [&](std::int32_t other) {
      return squared(points[other] - points[i]) < spacing_m * spacing_m &&
             geometry.visible(points[i], points[other]);
    });
    if (!covered) chosen.push_back(i);
  }
  std::ranges::sort(chosen);
  return chosen;
}

struct Neighbour {
  std::int32_t volume;
  Vec3d offset;  ///< in reaches
  double weight;
};

/// Makes the weights sum to 1, and tilts them until their centre lies at the receiver, or as near
/// as it can. The blend is then right for any field that changes linearly.
void centre(std::span<Neighbour> neighbours) {
  constexpr int kSteps = 24;
  constexpr double kRate = 2;
  for (int step = 0;; ++step) {
    double total = 0;
    for (const Neighbour& neighbour : neighbours) total += neighbour.weight;
    Vec3d middle;
    for (Neighbour& neighbour : neighbours)
      middle = middle + neighbour.offset * (neighbour.weight /= total);
    if (step == kSteps) return;
    for (Neighbour& neighbour : neighbours)
      neighbour.weight *= max(1 - kRate * dot(neighbour.offset, middle), 0.25);
  }
}

}  // namespace

LateVolumes share_late_volumes(const Room& room, std::span<const Vec3d> points,
                               std::span<const double> volumes_m3) {
  const Geometry& geometry = room.geometry();
  std::vector<double> reaches_m;
  for (const Vec3d& point : points) reaches_m.push_back(reach_m(room, point));
  LateVolumes late{choose(geometry, points, reaches_m), {}};

  if (late.chosen.size() == points.size()) return {};

  std::vector<Neighbour> neighbours;
  for (const Vec3d& point : points) {
    const double reach_m = reaches_m[late.blends.size()];
    neighbours.clear();
    for (std::int32_t place = 0; place < std::ssize(late.chosen); ++place) {
      const Vec3d other = points[late.chosen[place]], offset = (other - point) * (1 / reach_m);
      if (squared(offset) < 1 && (other == point || geometry.visible(point, other)))
        neighbours.push_back(
            {place, offset, (1 - squared(offset)) * volumes_m3[late.chosen[place]]});
    }
    std::ranges::stable_sort(neighbours, {}, [](const Neighbour& near) { return -near.weight; });
    neighbours.resize(min<std::size_t>(neighbours.size(), Blend::kMostParts));
    centre(neighbours);
    Blend& blend = late.blends.emplace_back();
    for (const Neighbour& near : neighbours)
      blend.parts[blend.count++] = {near.volume, static_cast<float>(near.weight)};
  }
  return late;
}

}  // namespace echofield::sim
