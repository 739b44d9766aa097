#include "sim/trace/receivers.hpp"

#include <algorithm>
#include <numeric>

#include "sim/geometry/directions.hpp"
#include "sim/trace/late_volumes.hpp"
#include "sim/trace/zones.hpp"

namespace echofield::sim {
namespace {

/// Half a metre in a living room. Larger spheres catch more rays, and blur more.
constexpr double kRadiusInFreePaths = 0.22;
constexpr double kLateRadiusInFreePaths = 0.7;

/// The volume of a convex body is the mean of r³ over directions, times 4π/3.
double volume_m3(std::span<const FreeSphere::Cut> cuts, double radius_m) {
  constexpr int kRays = 2048;
  static const auto directions = [] {
    std::vector<Pack3<kWide>> packs(kRays / kWide);
    for (int i = 0; i < kRays; ++i) packs[i / kWide].set(i % kWide, spiral_direction(i, kRays));
    return packs;
  }();
  Wide sum_m3 = 0;
  for (const Pack3<kWide>& direction : directions) {
    Wide per_m = static_cast<float>(1 / radius_m);
    for (const FreeSphere::Cut& cut : cuts)
      per_m = max(per_m, direction.dot(cut.normal * (1 / cut.distance_m)));
    sum_m3 += 1.0F / (per_m * per_m * per_m);
  }
  return 4 * kPi / 3 * sum(sum_m3) / kRays;
}

/// In the open there is no reverberant field to even the sound out, and it changes over the
/// distance to its source.
double open_radius_m(Vec3d point, std::span<const Vec3d> sources) {
  constexpr double kLeastM = 0.5, kShareOfDistance = 0.15;
  double nearest_m = HUGE_VAL;
  for (const Vec3d& source : sources) nearest_m = min(nearest_m, norm(source - point));
  return max(kShareOfDistance * nearest_m, kLeastM);
}

/// Cuts that are square to an axis make it smaller.
Bounds bounds_of(const FreeSphere& sphere) {
  const auto reach_m = [&](Vec3f way) {
    double least_m = sphere.radius_m;
    for (const FreeSphere::Cut& cut : sphere.cuts)
      least_m = min(least_m, cut.distance_m + norm(way - cut.normal) * sphere.radius_m);
    return least_m * 1.001;
  };
  const Vec3d centre = sphere.centre.as<double>();
  return {centre - Vec3d{reach_m({-1, 0, 0}), reach_m({0, -1, 0}), reach_m({0, 0, -1})},
          centre + Vec3d{reach_m({1, 0, 0}), reach_m({0, 1, 0}), reach_m({0, 0, 1})}};
}

/// Halves the longest side again and again, at whole groups.
void sort_into_groups(std::span<std::int32_t> rows, std::span<const Vec3d> points) {
  if (rows.size() <= kGroup) return;
  Bounds box;
  for (const std::int32_t row : rows) box.include(points[row]);
  const int axis = box.longest_axis();
  std::ranges::stable_sort(rows, {}, [&](std::int32_t row) { return points[row][axis]; });
  const std::size_t half = divide_up<std::size_t>(rows.size(), kGroup) / 2 * kGroup;
  sort_into_groups(rows.first(half), points);
  sort_into_groups(rows.subspan(half), points);
}

}  // namespace

FreeSphere free_sphere(const Geometry& geometry, Vec3d point, double radius_m) {
  // A slightly smaller sphere is cheaper than a cut one.
  constexpr double kLeastUncut = 0.8;
  FreeSphere sphere{geometry.local(point).as<float>(), {}, radius_m, 0};
  std::vector<Geometry::Nearby> cutters;
  // The plane through a triangle's nearest point, square to the line of sight, has all of it
  // behind.
  const auto is_behind = [&](const Corners& corners, const Geometry::Nearby& cutter) {
    return std::ranges::all_of(corners, [&](Vec3d corner) {
      const double depth_m = dot(corner - geometry.local(point), cutter.offset) / cutter.distance_m;
      return depth_m > cutter.distance_m - geometry.standoff_m() / 2;
    });
  };
  for (const Geometry::Nearby& near : geometry.nearby(point, radius_m)) {
    const Corners& corners = geometry.triangles()[near.triangle];
    if (std::ranges::any_of(cutters,
                            [&](const auto& cutter) { return is_behind(corners, cutter); }))
      continue;
    if (cutters.size() == kMaxCuts || near.distance_m > kLeastUncut * radius_m) {
      sphere.radius_m = near.distance_m - geometry.standoff_m() / 2;
      break;
    }
    cutters.push_back(near);
    // Short of the surface, so that rounding lets in no ray from its far side.
    sphere.cuts.push_back({(near.offset * (1 / near.distance_m)).as<float>(),
                           static_cast<float>(max(near.distance_m - geometry.standoff_m() / 2,
                                                  near.distance_m / 2))});
  }
  sphere.volume_m3 = cutters.empty() ? 4 * kPi / 3 * std::pow(sphere.radius_m, 3)
                                     : volume_m3(sphere.cuts, sphere.radius_m);
  return sphere;
}

void ReceiverSet::add_volumes(ReceiverVolumes& volumes, std::span<const FreeSphere> own,
                              int first_slot) {
  const int count = static_cast<int>(own.size()), groups = divide_up(count, kGroup);
  Spheres unused{};
  for (Cuts& cuts : unused.cuts) cuts.distance_m = kFar;
  std::vector<Spheres> packs(groups * kGroup / kWide, unused);
  std::vector<Bounds> bounds(groups);
  for (int slot = 0; slot < count; ++slot) {
    const FreeSphere& sphere = own[slot];
    Spheres& pack = packs[slot / kWide];
    const int lane = slot % kWide, cuts = static_cast<int>(sphere.cuts.size());
    pack.centre.set(lane, sphere.centre);
    pack.radius_m2.set(lane, static_cast<float>(sphere.radius_m * sphere.radius_m));
    pack.cut_count = max(pack.cut_count, cuts);
    for (int cut = 0; cut < cuts; ++cut) {
      pack.cuts[cut].normal.set(lane, sphere.cuts[cut].normal);
      pack.cuts[cut].distance_m.set(lane, sphere.cuts[cut].distance_m);
    }
    bounds[slot / kGroup].include(bounds_of(sphere));
  }
  std::vector<GroupBox> all;
  all.reserve(groups);
  for (const Bounds& box : bounds)
    all.push_back({box.centre().as<float>(), (box.size() * 0.5).as<float>()});
  volumes.first_slot = first_slot;
  volumes.count = count;
  arrays_.add(volumes.spheres, packs);
  arrays_.add(volumes.boxes, all);
}

ReceiverSet::ReceiverSet(const Room& room, std::span<const Vec3d> receivers,
                         std::span<const Vec3d> sources)
    : is_widened_(room.view().is_shoebox && receivers.size() < kFewReceivers) {
  const Geometry& geometry = room.geometry();
  const double path_m = room.view().mean_free_path_m, radius_m = kRadiusInFreePaths * path_m;
  const int count = static_cast<int>(receivers.size());

  std::vector<std::int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  sort_into_groups(rows, receivers);

  std::vector<Receiver> by_slot;
  std::vector<FreeSphere> early;
  std::vector<Vec3d> points;
  std::vector<double> volumes_m3;
  for (const std::int32_t row : rows) {
    const Vec3d point = points.emplace_back(geometry.off_surfaces(receivers[row]));
    const FreeSphere& sphere = early.emplace_back(free_sphere(
        geometry, point, room.is_open() ? min(radius_m, open_radius_m(point, sources)) : radius_m));
    const double nudge_m =
        min(8 * geometry.standoff_m(),
            sphere.cuts.empty() ? HUGE_VAL : sphere.cuts.front().distance_m / 2.0);
    by_slot.push_back({geometry.local(receivers[row]),
                       geometry.local(point + kOblique * nudge_m).as<float>(),
                       static_cast<float>(1 / sphere.volume_m3), row});
    volumes_m3.push_back(sphere.volume_m3);
  }

  LateVolumes shared;
  for (std::int32_t slot = 0; slot < count && is_widened_; ++slot) {
    shared.chosen.push_back(slot);
    shared.blends.push_back({{{slot, 1}}, 1});
  }
  if (count >= kFewReceivers && room.is_simple() && !room.is_open())
    shared = share_late_volumes(room, points, volumes_m3);
  const int first_late = divide_up(count, kGroup) * kGroup;
  by_slot.resize(first_late);
  std::vector<FreeSphere> late;
  for (const std::int32_t slot : shared.chosen) {
    late.push_back(is_widened_
                       ? free_sphere(geometry, points[slot], kLateRadiusInFreePaths * path_m)
                       : early[slot]);
    by_slot.push_back(
        {by_slot[slot].position, {}, static_cast<float>(1 / late.back().volume_m3), -1});
  }

  const Zones zones = make_zones(room, points);
  zone_count_ = zones.count;
  view_.count = count;
  view_.radius_m = static_cast<float>(radius_m);
  add_volumes(view_.early, early, 0);
  add_volumes(view_.late, late, first_late);
  arrays_.add(view_.by_slot, by_slot);
  arrays_.add(view_.blends, shared.blends);
  arrays_.add(view_.zones, {&zones, 1});
}

}  // namespace echofield::sim
