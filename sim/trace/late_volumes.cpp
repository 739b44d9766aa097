#include "sim/trace/late_volumes.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// How far away the volumes of a blend may lie: in mean free paths, and as a share of the distance
/// to the nearest edge.
constexpr double kReachInFreePaths = 0.5, kReachOfEdge = 0.7;
constexpr double kSpacingInReaches = 0.56;
/// Between these mean reflectances, the reach grows from nothing to all of that.
constexpr double kDead = 0.3, kLive = 0.7;
/// How far from a receiver the centre of its blend may lie, in reaches.
constexpr double kMostOffCentre = 0.03;

double squared(Vec3d offset) { return dot(offset, offset); }

/// Sound changes over the distance to the nearest edge, such as that of a door. In a dead
/// room it is never smooth, since it comes in as beams.
double reach_m(const Room& room, Vec3d point) {
  const Vec3f local = room.geometry().local(point).as<float>();
  double least_m = kReachInFreePaths * room.view().mean_free_path_m;
  for (const Wedge& edge : room.edges()) {
    const float along_m = clamp(dot(local - edge.start, edge.axis), 0.0F, edge.length_m);
    least_m = min<double>(least_m, kReachOfEdge * norm(local - edge.at(along_m)));
  }
  return max(least_m * min((room.reflectance_around(point) - kDead) / (kLive - kDead), 1.0), 1e-3);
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
  return chosen;
}

struct Neighbour {
  std::int32_t point;
  Vec3d offset;  ///< in reaches
  double weight;
};

/// Makes the weights sum to 1, and tilts them until their centre lies at the receiver. The blend is
/// then right for any field that changes linearly. Returns false if they cannot be.
bool centre(std::span<Neighbour> neighbours) {
  constexpr int kSteps = 40;
  constexpr double kRate = 5;
  for (int step = 0;; ++step) {
    double total = 0;
    for (const Neighbour& neighbour : neighbours) total += neighbour.weight;
    Vec3d middle;
    for (Neighbour& neighbour : neighbours)
      middle = middle + neighbour.offset * (neighbour.weight /= total);
    const double off = squared(middle) / (kMostOffCentre * kMostOffCentre);
    if (off < 0.1 || step == kSteps) return off < 1;
    for (Neighbour& neighbour : neighbours)
      neighbour.weight *= max(1 - kRate * dot(neighbour.offset, middle), 0.25);
  }
}

/// Of no parts, if the chosen volumes do not surround the point.
Blend blend_at(const Geometry& geometry, Vec3d point, double reach_m, std::span<const Vec3d> points,
               std::span<const double> volumes_m3, std::span<const std::int32_t> chosen) {
  std::vector<Neighbour> neighbours;
  for (const std::int32_t other : chosen) {
    const Vec3d offset = (points[other] - point) * (1 / reach_m);
    if (squared(offset) < 1 && (points[other] == point || geometry.visible(point, points[other])))
      neighbours.push_back({other, offset, (1 - squared(offset)) * volumes_m3[other]});
  }
  std::ranges::stable_sort(neighbours, {}, [](const Neighbour& near) { return -near.weight; });
  neighbours.resize(min<std::size_t>(neighbours.size(), Blend::kMostParts));
  Blend blend{};
  if (!centre(neighbours)) return blend;
  for (const Neighbour& near : neighbours)
    blend.parts[blend.count++] = {near.point, static_cast<float>(near.weight)};
  return blend;
}

}  // namespace

LateVolumes share_late_volumes(const Room& room, std::span<const Vec3d> points,
                               std::span<const double> volumes_m3) {
  std::vector<double> reaches_m;
  for (const Vec3d& point : points) reaches_m.push_back(reach_m(room, point));
  LateVolumes late{choose(room.geometry(), points, reaches_m), {}};
  for (std::int32_t i = 0; i < std::ssize(points); ++i) {
    Blend blend =
        blend_at(room.geometry(), points[i], reaches_m[i], points, volumes_m3, late.chosen);
    if (blend.count == 0) {
      blend = {{{i, 1}}, 1};
      if (std::ranges::count(late.chosen, i) == 0) late.chosen.push_back(i);
    }
    late.blends.push_back(blend);
  }
  if (late.chosen.size() == points.size()) return {};

  // In the order of the points, which keeps neighbours together.
  std::ranges::sort(late.chosen);
  for (Blend& blend : late.blends) {
    for (Blend::Part& part : std::span(blend.parts, blend.count))
      part.volume = static_cast<std::int32_t>(std::ranges::lower_bound(late.chosen, part.volume) -
                                              late.chosen.begin());
  }
  return late;
}

}  // namespace echofield::sim
