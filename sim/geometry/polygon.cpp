#include "sim/geometry/polygon.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// Areas below this share of the polygon's squared size are rounding.
constexpr double kFlat = 1e-12;

/// Ear clipping (Meisters 1975), seen along the polygon's mean normal.
std::optional<std::vector<CornerTriple>> clip_ears(std::span<const Vec3d> corners, Vec3d normal,
                                                   double least_area) {
  std::vector<std::uint32_t> ring(corners.size());
  std::iota(ring.begin(), ring.end(), 0);
  const auto turn = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return dot(cross(corners[b] - corners[a], corners[c] - corners[a]), normal);
  };
  std::vector<CornerTriple> triangles;
  for (std::size_t at = 1, refused = 0; ring.size() >= 3;) {
    if (refused == ring.size()) return std::nullopt;
    at %= ring.size();
    const CornerTriple ear{ring[(at + ring.size() - 1) % ring.size()], ring[at],
                           ring[(at + 1) % ring.size()]};
    const auto in_ear = [&](std::uint32_t other) {
      const auto same = [&](std::uint32_t own) { return corners[own] == corners[other]; };
      return turn(ear[2], ear[0], other) >= -least_area &&
             turn(ear[0], ear[1], other) >= -least_area &&
             turn(ear[1], ear[2], other) >= -least_area && std::ranges::none_of(ear, same);
    };
    const double area = turn(ear[0], ear[1], ear[2]);
    if (area < -least_area || (area > least_area && std::ranges::any_of(ring, in_ear))) {
      ++at;
      ++refused;
      continue;
    }
    if (area > least_area) triangles.push_back(ear);
    ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(at));
    // The corner before may now be the tip of a spike, which must go before any other ear.
    at += ring.size() - 1;
    refused = 0;
  }
  return triangles;
}

}  // namespace

std::optional<std::vector<CornerTriple>> triangulate(std::span<const Vec3d> corners) {
  Bounds box;
  for (const Vec3d& corner : corners) box.include(corner);
  const double least_area = kFlat * dot(box.size(), box.size());
  Vec3d area;
  double largest_part = 0;
  for (std::size_t i = 2; i < corners.size(); ++i) {
    const Vec3d part = cross(corners[i - 1] - corners[0], corners[i] - corners[0]);
    area = area + part;
    largest_part = std::max(largest_part, norm(part));
  }
  if (norm(area) > least_area) return clip_ears(corners, normalized(area), least_area);
  // Parts that cancel: a bow tie, unless the face only runs out and back along its own edges.
  const bool returns = std::ranges::any_of(
      corners, [&](const Vec3d& corner) { return std::ranges::count(corners, corner) > 1; });
  if (largest_part > least_area && !returns) return std::nullopt;
  return std::vector<CornerTriple>{};
}

}  // namespace echofield::sim
