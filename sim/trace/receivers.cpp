#include "sim/trace/receivers.hpp"

#include <algorithm>
#include <numeric>

#include "sim/geometry/directions.hpp"
#include "sim/trace/zones.hpp"

namespace echofield::sim {
namespace {

/// Half a metre in a living room. Larger spheres catch more rays, and blur more.
constexpr double kRadiusInFreePaths = 0.22;
constexpr double kLateRadiusInFreePaths = 0.7;

/// The volume of a convex body is the mean of r³ over directions, times 4π/3.
double volume_m3(const Cuts& cuts, int cut_count, double radius_m) {
  constexpr int kRays = 2048;
  static const auto directions = [] {
    std::vector<Pack3<kWide>> packs(kRays / kWide);
    for (int i = 0; i < kRays; ++i) packs[i / kWide].set(i % kWide, spiral_direction(i, kRays));
    return packs;
  }();
  Wide sum_m3 = 0;
  for (const Pack3<kWide>& direction : directions) {
    Wide per_m = static_cast<float>(1 / radius_m);
    for (int i = 0; i < cut_count; ++i)
      per_m = max(per_m, direction.dot(cuts.normal[i]) * (1 / cuts.distance_m[i]));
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
  FreeSphere sphere{{{0, 0, 0}, kFar, geometry.local(point).as<float>()}, 0, radius_m, 0};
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
    sphere.cuts.normal.set(sphere.cut_count, near.offset * (1 / near.distance_m));
    // Short of the surface, so that rounding lets in no ray from its far side.
    sphere.cuts.distance_m.set(
        sphere.cut_count++,
        static_cast<float>(max(near.distance_m - geometry.standoff_m() / 2, near.distance_m / 2)));
  }
  sphere.volume_m3 = cutters.empty() ? 4 * kPi / 3 * std::pow(sphere.radius_m, 3)
                                     : volume_m3(sphere.cuts, sphere.cut_count, sphere.radius_m);
  return sphere;
}

ReceiverVolumes ReceiverSet::Volumes::assign(std::span<const FreeSphere> own,
                                             std::span<const FreeSphere> early, double radius_m) {
  const int count = static_cast<int>(own.size()), groups = divide_up(count, kGroup);
  std::vector<Spheres> packs(groups * kGroup / kWide);
  std::vector<Bounds> bounds(groups);
  std::vector<Cuts> planes;
  for (int slot = 0; slot < count; ++slot) {
    const FreeSphere& sphere = own[slot];
    planes.push_back(sphere.cuts);
    Spheres& pack = packs[slot / kWide];
    pack.centre.set(slot % kWide, sphere.cuts.centre);
    pack.radius_m2.set(slot % kWide, static_cast<float>(sphere.radius_m * sphere.radius_m));
    pack.share.set(slot % kWide, static_cast<float>(early[slot].volume_m3 / sphere.volume_m3));
    if (sphere.cut_count > 0) pack.cut_lanes |= 1U << (slot % kWide);
    bounds[slot / kGroup].include(sphere.cuts.centre.as<double>());
  }
  std::vector<Boxes> boxes(divide_up(groups, kWide));
  for (Boxes& pack : boxes) pack.clear();
  for (int group = 0; group < groups; ++group)
    boxes[group / kWide].set(group % kWide, bounds[group], radius_m);
  return {cuts.to_device(planes), spheres.to_device(packs), group_boxes.to_device(boxes)};
}

ReceiverSet::ReceiverSet(const Room& room, std::span<const Vec3d> receivers,
                         std::span<const Vec3d> sources) {
  const Geometry& geometry = room.geometry();
  const double radius_m = kRadiusInFreePaths * room.view().mean_free_path_m;
  const double late_radius_m = kLateRadiusInFreePaths * room.view().mean_free_path_m;
  const int count = static_cast<int>(receivers.size());

  std::vector<std::int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  sort_into_groups(rows, receivers);

  std::vector<Receiver> by_slot;
  std::vector<FreeSphere> early, late;
  std::vector<Vec3d> points;
  for (const std::int32_t row : rows) {
    const Vec3d point = points.emplace_back(geometry.off_surfaces(receivers[row]));
    const FreeSphere& sphere = early.emplace_back(free_sphere(
        geometry, point, room.is_open() ? min(radius_m, open_radius_m(point, sources)) : radius_m));
    const double nudge_m = min(8 * geometry.standoff_m(), sphere.cuts.distance_m[0] / 2.0);
    by_slot.push_back({geometry.local(receivers[row]),
                       geometry.local(point + kOblique * nudge_m).as<float>(),
                       static_cast<float>(1 / sphere.volume_m3), row});
    if (room.view().is_shoebox && count < kFewReceivers)
      late.push_back(free_sphere(geometry, point, late_radius_m));
  }
  const Zones zones = make_zones(room, points);

  zone_count_ = zones.count;
  const ReceiverVolumes first = early_.assign(early, early, radius_m);
  view_ = {count,
           static_cast<float>(radius_m),
           by_slot_.to_device(by_slot),
           first,
           late.empty() ? first : late_.assign(late, early, late_radius_m),
           zones_.to_device({&zones, 1})};
}

}  // namespace echofield::sim
