#include "sim/geometry/polygon.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// Areas below this share of the polygon's squared size are rounding.
constexpr double kFlat = 1e-12;

/// Ear clipping (Meisters 1975), seen along the polygon's mean normal.
class EarClipper {
 public:
  EarClipper(std::span<const Vec3d> corners, Vec3d normal, double least_area)
      : corners_(corners), normal_(normal), least_area_(least_area), ring_(corners.size()) {
    std::iota(ring_.begin(), ring_.end(), 0);
  }

  std::optional<std::vector<CornerTriple>> clip() {
    std::vector<CornerTriple> triangles;
    std::size_t at = 1;
    for (std::size_t refused = 0; ring_.size() >= 3;) {
      if (refused == ring_.size()) return std::nullopt;
      at %= ring_.size();
      const CornerTriple ear{ring_[(at + ring_.size() - 1) % ring_.size()], ring_[at],
                             ring_[(at + 1) % ring_.size()]};
      const double area = turn(ear[0], ear[1], ear[2]);
      if (area < -least_area_ || (area > least_area_ && holds_a_corner(ear))) {
        ++at;
        ++refused;
        continue;
      }
      if (area > least_area_) triangles.push_back(ear);
      ring_.erase(ring_.begin() + static_cast<std::ptrdiff_t>(at));
      // The corner before may now be the tip of a spike, which must go before any other ear.
      at += ring_.size() - 1;
      refused = 0;
    }
    return triangles;
  }

 private:
  double turn(std::uint32_t a, std::uint32_t b, std::uint32_t c) const {
    return dot(cross(corners_[b] - corners_[a], corners_[c] - corners_[a]), normal_);
  }

  bool holds_a_corner(const CornerTriple& ear) const {
    return std::ranges::any_of(ring_, [&](std::uint32_t other) {
      const auto same = [&](std::uint32_t own) { return corners_[own] == corners_[other]; };
      return turn(ear[2], ear[0], other) >= -least_area_ &&
             turn(ear[0], ear[1], other) >= -least_area_ &&
             turn(ear[1], ear[2], other) >= -least_area_ && std::ranges::none_of(ear, same);
    });
  }

  std::span<const Vec3d> corners_;
  Vec3d normal_;
  double least_area_;
  std::vector<std::uint32_t> ring_;
};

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
  if (norm(area) > least_area) return EarClipper(corners, normalized(area), least_area).clip();
  // Parts that cancel: a bow tie, unless the face only runs out and back along its own edges.
  const bool returns = std::ranges::any_of(
      corners, [&](const Vec3d& corner) { return std::ranges::count(corners, corner) > 1; });
  if (largest_part > least_area && !returns) return std::nullopt;
  return std::vector<CornerTriple>{};
}

}  // namespace echofield::sim
