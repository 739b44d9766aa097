#include "sim/scene/separation.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "sim/scene/settings.hpp"

namespace echofield::sim {
namespace {

/// Covers the rounding of coordinates as large as a map's.
constexpr double kReachM = kMinSeparationM - 1e-8;

/// A k-d tree. The node of a run of `order_` is its middle item, which keeps the run's bounds.
class PointTree {
 public:
  explicit PointTree(std::span<const Vec3d> points)
      : points_(points), order_(points.size()), bounds_(points.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    build(0, points.size());
  }

  std::optional<std::size_t> within_reach(Vec3d point, std::size_t begin, std::size_t end) const {
    if (begin == end) return std::nullopt;
    const std::size_t middle = std::midpoint(begin, end);
    const auto& [low, high] = bounds_[middle];
    const Vec3d nearest{clamp(point.x, low.x, high.x), clamp(point.y, low.y, high.y),
                        clamp(point.z, low.z, high.z)};
    if (norm(nearest - point) >= kReachM) return std::nullopt;
    if (norm(points_[order_[middle]] - point) < kReachM) return order_[middle];
    const auto found = within_reach(point, begin, middle);
    return found ? found : within_reach(point, middle + 1, end);
  }

 private:
  void build(std::size_t begin, std::size_t end) {
    if (begin == end) return;
    const std::size_t middle = std::midpoint(begin, end);
    for (std::size_t i = begin; i < end; ++i) bounds_[middle].include(points_[order_[i]]);
    const Vec3d size = bounds_[middle].size();
    const int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    std::nth_element(
        order_.data() + begin, order_.data() + middle, order_.data() + end,
        [&](std::size_t a, std::size_t b) { return points_[a][axis] < points_[b][axis]; });
    build(begin, middle);
    build(middle + 1, end);
  }

  std::span<const Vec3d> points_;
  std::vector<std::size_t> order_;
  std::vector<Bounds> bounds_;
};

}  // namespace

std::vector<PointPair> pairs_too_close(std::span<const Vec3d> sources,
                                       std::span<const Vec3d> receivers) {
  const PointTree tree(sources);
  std::vector<PointPair> pairs;
  for (std::size_t receiver = 0; receiver < receivers.size(); ++receiver) {
    if (const auto source = tree.within_reach(receivers[receiver], 0, sources.size())) {
      pairs.push_back({*source, receiver});
    }
  }
  return pairs;
}

}  // namespace echofield::sim
