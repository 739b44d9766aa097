#include "sim/geometry/geometry.hpp"

#include <algorithm>
#include <utility>

#include "sim/geometry/directions.hpp"

namespace echofield::sim {
namespace {

Vec3d nearest_on_segment(Vec3d point, Vec3d a, Vec3d b) {
  const Vec3d side = b - a;
  return a + side * clamp(dot(point - a, side) / dot(side, side), 0.0, 1.0);
}

Vec3d nearest_on_triangle(Vec3d point, const Corners& corners) {
  const Vec3d area = vector_area(corners);
  Vec3d best = point - area * (dot(point - corners[0], area) / dot(area, area));
  double best_m2 = HUGE_VAL;
  for (int i = 0; i < 3; ++i) {
    const Vec3d a = corners[i], b = corners[(i + 1) % 3];
    if (dot(cross(b - a, point - a), area) >= 0) continue;
    const Vec3d candidate = nearest_on_segment(point, a, b);
    const double m2 = dot(candidate - point, candidate - point);
    if (m2 < best_m2) {
      best_m2 = m2;
      best = candidate;
    }
  }
  return best;
}

}  // namespace

Geometry::Geometry(const Mesh& mesh)
    : bounds_(mesh.bounds()), standoff_m_(norm(bounds_.size()) * 0x1p-20) {
  triangles_.reserve(mesh.triangles.size());
  for (const Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    triangles_.push_back({local(a), local(b), local(c)});
  }
  bvh_ = build_bvh(triangles_, standoff_m_ / 4);
}

/// Calls `visit(Nearby)` for each triangle within `radius_m`, which `visit` may reduce.
template <class Visit>
void Geometry::visit_within(Vec3d local_point, std::int32_t node, const double& radius_m,
                            const Visit& visit) const {
  const Vec3f point = local_point.as<float>();
  const auto& [boxes, children] = bvh_.nodes[node];
  const auto gap = [](Wide offset, Wide half) { return max(max(offset, -offset) - half, Wide(0)); };
  const Pack3<kWide> gaps{gap(boxes.centre.x - point.x, boxes.half_size.x),
                          gap(boxes.centre.y - point.y, boxes.half_size.y),
                          gap(boxes.centre.z - point.z, boxes.half_size.z)};
  Wide box_m = select(boxes.half_size.x < 0.0F, Wide(HUGE_VALF), sqrt(gaps.dot(gaps)));
  while (lowest(box_m) < radius_m) {
    const int lane = first_bit(lanes_at_most(box_m, lowest(box_m)));
    box_m.set(lane, HUGE_VALF);
    if (children[lane] >= 0) {
      visit_within(local_point, children[lane], radius_m, visit);
      continue;
    }
    const BvhLeaf& leaf = bvh_.leaves[~children[lane]];
    const Wide height_m = leaf.normal.dot(point, leaf.normal_offset);
    const Wide used = leaf.normal.dot(leaf.normal);
    for (int i = 0; i < kWide && used[i] > 0; ++i) {
      if (std::abs(height_m[i]) > radius_m + standoff_m_) continue;
      const std::int32_t triangle = leaf.triangle[i];
      const Vec3d offset = nearest_on_triangle(local_point, triangles_[triangle]) - local_point;
      if (norm(offset) < radius_m) visit(Nearby{triangle, offset, norm(offset)});
    }
  }
}

bool Geometry::is_box() const {
  const Vec3d size = bounds_.size();
  double covered[3][2] = {};  // the share of each side
  for (const Corners& corners : triangles_) {
    const Vec3d area = vector_area(corners);
    const int axis = std::abs(area.x) > norm(area) / 2   ? 0
                     : std::abs(area.y) > norm(area) / 2 ? 1
                                                         : 2;
    const double side_m = std::copysign(size[axis] / 2, corners[0][axis]);
    for (const Vec3d& corner : corners) {
      if (norm(area) > 0 && std::abs(corner[axis] - side_m) > 1e-9) return false;
    }
    covered[axis][side_m > 0 ? 1 : 0] += norm(area) * size[axis] / (size.x * size.y * size.z);
  }
  return std::ranges::all_of(covered, [](const double(&sides)[2]) {
    return std::abs(sides[0] - 1) < 1e-9 && std::abs(sides[1] - 1) < 1e-9;
  });
}

double Geometry::clearance_m(Vec3d point) const {
  double least_m = HUGE_VAL;
  visit_within(local(point), 0, least_m, [&](const Nearby& found) { least_m = found.distance_m; });
  return least_m;
}

bool Geometry::is_roomy(Vec3d point, Vec3d normal) const {
  constexpr int kRays = 24;
  constexpr double kRoomyM = 0.7;
  int roomy = 0;
  for (int ray = 0; ray < kRays; ++ray) {
    const Vec3d way = normalized(normal * 1.5 + spiral_direction(ray, kRays).as<double>());
    const double free_m = distance_m(point, way);
    roomy += int{free_m > kRoomyM && std::isfinite(free_m)};
  }
  return 2 * roomy > kRays;
}

std::vector<Geometry::Nearby> Geometry::nearby(Vec3d point, double radius_m) const {
  std::vector<Nearby> all;
  visit_within(local(point), 0, radius_m, [&](const Nearby& found) { all.push_back(found); });
  std::ranges::sort(all, {}, [](const Nearby& n) { return std::pair(n.distance_m, n.triangle); });
  return all;
}

Vec3d Geometry::off_surfaces(Vec3d point) const {
  // A corner has three surfaces to leave, and a sharp one needs several goes at each.
  for (int attempt = 0; attempt < 8; ++attempt) {
    const std::vector<Nearby> near = nearby(point, standoff_m_);
    if (near.empty() || near[0].distance_m == 0) break;
    point = point - near[0].offset * (2 * standoff_m_ / near[0].distance_m - 1);
  }
  return point;
}

bool Geometry::visible(Vec3d from, Vec3d to) const {
  return !bvh_.view().blocked(local(from).as<float>(), local(to).as<float>());
}

double Geometry::distance_m(Vec3d from, Vec3d direction) const {
  const Hit hit = bvh_.view().nearest(local(from).as<float>(), direction.as<float>());
  return hit.triangle < 0 ? HUGE_VAL : hit.distance_m;
}

}  // namespace echofield::sim
