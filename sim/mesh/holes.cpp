#include "sim/mesh/holes.hpp"

#include <algorithm>
#include <map>

#include "sim/geometry/geometry.hpp"
#include "sim/geometry/polygon.hpp"
#include "sim/mesh/sides.hpp"

namespace echofield::sim {
namespace {

constexpr double kWidestCrackM = 0.03;

class HoleFiller {
 public:
  explicit HoleFiller(const Mesh& mesh) : mesh_(mesh), geometry_(mesh) {}

  /// False if it is no small hole.
  bool fill(const Loop& loop, std::uint32_t surface, double largest_m2) {
    constexpr std::size_t kMostCornersCut = 200;
    std::vector<Vec3d> corners;
    Vec3d middle, area;
    for (const std::uint32_t vertex : loop) {
      middle = middle + corners.emplace_back(mesh_.vertices[vertex]) *
                            (1.0 / static_cast<double>(loop.size()));
      area = area + cross(corners[max<std::size_t>(corners.size(), 2) - 2] - corners[0],
                          corners.back() - corners[0]);
    }
    if (norm(area) > 2 * largest_m2) return false;
    std::vector<Corners> patch;
    if (const auto cut = loop.size() <= kMostCornersCut ? triangulate(corners) : std::nullopt) {
      for (const auto& [a, b, c] : *cut) patch.push_back({corners[a], corners[b], corners[c]});
    } else {
      for (std::size_t i = 0; i < corners.size(); ++i)
        patch.push_back({middle, corners[i], corners[(i + 1) % corners.size()]});
    }
    return add(patch, surface, largest_m2);
  }

  /// Carries a triangle on from a stretch of one of its sides to a surface that lies just ahead.
  void bridge(Link stretch, std::uint32_t side) {
    const Triangle& triangle = mesh_.triangles[side / 3];
    const Corners corners = mesh_.corners(triangle);
    const Vec3d a = mesh_.vertices[stretch.first], b = mesh_.vertices[stretch.second];
    const Vec3d ahead = normalized(cross(b - a, cross(b - a, corners[(side + 2) % 3] - a)));
    for (const Geometry::Nearby& near : geometry_.nearby((a + b) * 0.5, kWidestCrackM)) {
      if (near.triangle == static_cast<std::int32_t>(side / 3)) continue;
      if (near.distance_m < geometry_.standoff_m() / 4) return;
      if (dot(near.offset, ahead) < 0.5 * near.distance_m) continue;
      const Vec3d across = near.offset * 1.1;
      add(std::array<Corners, 2>{{{a, b, b + across}, {a, b + across, a + across}}},
          triangle.surface, HUGE_VAL);
      return;
    }
  }

  /// How far most of the surface is from what faces it: a room's height or a duct's width.
  double breadth_m() const {
    constexpr int kSamples = 64;
    double total_m2 = 0;
    for (const Corners& corners : geometry_.triangles()) total_m2 += area_of(corners);
    std::vector<double> breadths_m;
    double passed_m2 = 0;
    for (const Triangle& triangle : mesh_.triangles) {
      const Corners corners = mesh_.corners(triangle);
      passed_m2 += area_of(corners);
      const auto due = static_cast<std::size_t>(kSamples * passed_m2 / total_m2);
      if (due == breadths_m.size()) continue;
      double breadth_m = 0;
      for (const double side : {-1, 1}) {
        const Vec3d normal = normal_of(corners) * side;
        const double free_m =
            geometry_.distance_m(centroid(corners) + normal * kWidestCrackM, normal);
        if (std::isfinite(free_m)) breadth_m = max(breadth_m, free_m + kWidestCrackM);
      }
      breadths_m.resize(due, breadth_m);
    }
    std::ranges::sort(breadths_m);
    return breadths_m[breadths_m.size() * 3 / 4];
  }

  Patches apply(Mesh& mesh) const {
    for (const auto& [corners, surface] : added_) mesh.add_polygon(corners, surface);
    return patches_;
  }

 private:
  bool add(std::span<const Corners> patch, std::uint32_t surface, double largest_m2) {
    double area_m2 = 0;
    for (const Corners& corners : patch) area_m2 += area_of(corners);
    if (area_m2 == 0 || area_m2 > largest_m2) return false;
    const Corners widest = std::ranges::max(patch, {}, area_of);
    const Vec3d middle = centroid(widest), normal = normal_of(widest);
    // The loop may be the outline of a face, and not of a hole.
    if (!geometry_.nearby(middle, geometry_.standoff_m() / 4).empty()) return false;
    if (geometry_.is_roomy(middle, normal) && geometry_.is_roomy(middle, -normal)) return false;
    for (const Corners& corners : patch) added_.emplace_back(corners, surface);
    patches_ = {patches_.count + 1, patches_.area_m2 + area_m2};
    return true;
  }

  const Mesh& mesh_;
  Geometry geometry_;
  std::vector<std::pair<Corners, std::uint32_t>> added_;
  Patches patches_;
};

/// The stretches of edge that only one triangle has, each with that triangle's side. A side is
/// first cut where other sides end on it, so faces need not meet corner to corner.
std::map<Link, std::uint32_t> find_rims(const Mesh& mesh) {
  const Sides sides(mesh);
  std::vector<std::uint32_t> lone;
  std::vector<std::pair<double, std::uint32_t>> ends;
  const auto entry = [&](std::uint32_t vertex) {
    return std::pair(dot(mesh.vertices[vertex], kOblique), vertex);
  };
  for (std::uint32_t side = 0; side < sides.count(); ++side) {
    if (sides.next(side) != side) continue;
    lone.push_back(side);
    ends.insert(ends.end(), {entry(sides.from(side)), entry(sides.to(side))});
  }
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());

  const double reach_m = 2e-6 * norm(mesh.bounds().size());
  std::map<Link, std::uint32_t> rims;
  for (const std::uint32_t side : lone) {
    const auto [low, high] = std::minmax({entry(sides.from(side)), entry(sides.to(side))});
    const Vec3d start = mesh.vertices[low.second],
                along = normalized(mesh.vertices[high.second] - start);
    std::uint32_t from = low.second;
    for (auto end = std::ranges::upper_bound(ends, low); from != high.second; ++end) {
      const Vec3d off = cross(mesh.vertices[end->second] - start, along);
      if (*end != high && dot(off, off) > reach_m * reach_m) continue;
      const auto [rim, is_new] = rims.emplace(std::minmax(from, end->second), side);
      if (!is_new) rims.erase(rim);
      from = end->second;
    }
  }
  return rims;
}

}  // namespace

Patches close_holes(Mesh& mesh, double largest_m2) {
  std::map<Link, std::uint32_t> rims = find_rims(mesh);
  if (rims.empty()) return {};
  std::vector<Link> links;
  for (const auto& [link, side] : rims)
    links.insert(links.end(), {link, {link.second, link.first}});

  HoleFiller filler(mesh);
  // The mouth of a duct is small, but it is no gap.
  if (const double breadth_m = filler.breadth_m(); breadth_m > 0)
    largest_m2 = min(largest_m2, breadth_m * breadth_m / 4);
  for (const Loop& loop : loops_of(std::move(links))) {
    const std::uint32_t side = rims.at(std::minmax(loop[0], loop[1]));
    if (!filler.fill(loop, mesh.triangles[side / 3].surface, largest_m2)) continue;
    for (std::size_t i = 0; i < loop.size(); ++i)
      rims.erase(std::minmax(loop[i], loop[(i + 1) % loop.size()]));
  }
  for (const auto& [link, side] : rims) filler.bridge(link, side);
  return filler.apply(mesh);
}

}  // namespace echofield::sim
