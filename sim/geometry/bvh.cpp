#include "sim/geometry/bvh.hpp"

#include <algorithm>

namespace echofield::sim {
namespace {

struct Item {
  Bounds box;
  std::int32_t triangle;
};

double half_area(const Bounds& box) {
  const Vec3d s = box.size();
  return s.x * s.y + s.y * s.z + s.z * s.x;
}

struct Cluster {
  std::span<Item> items;
  Bounds box;

  explicit Cluster(std::span<Item> members) : items(members) {
    for (const Item& item : items) box.include(item.box);
  }
  bool is_leaf() const { return items.size() <= kWide; }
};

/// A leaf costs the same however full it is.
double cost(const Bounds& box, std::size_t count) {
  return half_area(box) * static_cast<double>(divide_up<std::size_t>(count, kWide));
}

std::size_t split_at_median(const Cluster& cluster) {
  const int axis = cluster.box.longest_axis();
  std::ranges::stable_sort(cluster.items, {},
                           [axis](const Item& item) { return item.box.centre()[axis]; });
  return cluster.items.size() / 2;
}

/// Reorders the items and returns the size of the first part.
std::size_t split_by_area(const Cluster& cluster) {
  constexpr int kBins = 32;
  const auto bin_of = [&cluster](const Item& item, int axis) {
    const double place =
        (item.box.centre()[axis] - cluster.box.low[axis]) / max(cluster.box.size()[axis], 1e-30);
    return clamp(static_cast<int>(place * kBins), 0, kBins - 1);
  };
  double best_cost = HUGE_VAL;
  int best_axis = -1;
  int best_bin = 0;
  for (int axis = 0; axis < 3; ++axis) {
    std::array<Bounds, kBins> boxes;
    std::array<std::size_t, kBins> counts{};
    for (const Item& item : cluster.items) {
      const int bin = bin_of(item, axis);
      boxes[bin].include(item.box);
      ++counts[bin];
    }
    std::array<Bounds, kBins> from_bin = boxes;
    for (int bin = kBins - 2; bin >= 0; --bin) from_bin[bin].include(from_bin[bin + 1]);
    Bounds below;
    std::size_t count = 0;
    for (int bin = 0; bin + 1 < kBins; ++bin) {
      below.include(boxes[bin]);
      count += counts[bin];
      if (count == 0 || count == cluster.items.size()) continue;
      const double total =
          cost(below, count) + cost(from_bin[bin + 1], cluster.items.size() - count);
      if (total < best_cost) {
        best_cost = total;
        best_axis = axis;
        best_bin = bin;
      }
    }
  }
  if (best_axis < 0) return split_at_median(cluster);
  const auto rest =
      std::stable_partition(cluster.items.begin(), cluster.items.end(),
                            [&](const Item& item) { return bin_of(item, best_axis) <= best_bin; });
  return rest - cluster.items.begin();
}

struct BvhBuilder {
  std::span<const Corners> triangles;
  double slack_m;
  Bvh bvh{};

  std::int32_t add_node(const Cluster& cluster, int depth) {
    // Even splits from here on still end within the depth that the traversal's stack allows.
    const bool evenly =
        static_cast<double>(cluster.items.size()) > std::pow(kWide, BvhView::kMaxDepth - depth);
    std::vector<Cluster> children;
    if (!cluster.items.empty()) children.push_back(cluster);
    while (!children.empty() && children.size() < kWide) {
      Cluster& largest = *std::ranges::max_element(children, {}, [evenly](const Cluster& child) {
        if (child.is_leaf()) return -1.0;
        return evenly ? static_cast<double>(child.items.size()) : half_area(child.box);
      });
      if (largest.is_leaf()) break;
      const std::span<Item> items = largest.items;
      const std::size_t first = evenly ? split_at_median(largest) : split_by_area(largest);
      largest = Cluster(items.first(first));
      children.emplace_back(items.subspan(first));
    }

    const auto index = static_cast<std::int32_t>(bvh.nodes.size());
    bvh.nodes.emplace_back().boxes.clear();
    for (int lane = 0; lane < static_cast<int>(children.size()); ++lane) {
      const Cluster& child = children[lane];
      const std::int32_t link = child.is_leaf() ? ~add_leaf(child) : add_node(child, depth + 1);
      bvh.nodes[index].child[lane] = link;
      bvh.nodes[index].boxes.set(lane, child.box, 4 * slack_m);
    }
    return index;
  }

  std::int32_t add_leaf(const Cluster& cluster) {
    BvhLeaf& leaf = bvh.leaves.emplace_back();
    for (int lane = 0; lane < static_cast<int>(cluster.items.size()); ++lane) {
      leaf.triangle[lane] = cluster.items[lane].triangle;
      const auto [a, b, c] = grown(triangles[leaf.triangle[lane]]);
      const Vec3d area = cross(b - a, c - a);
      const Vec3d normal = normalized(area);
      const Vec3d u = cross(c - a, area) * (1 / dot(area, area));
      const Vec3d v = cross(area, b - a) * (1 / dot(area, area));
      leaf.normal.set(lane, normal);
      leaf.u.set(lane, u);
      leaf.v.set(lane, v);
      leaf.normal_offset.set(lane, static_cast<float>(-dot(normal, a)));
      leaf.u_offset.set(lane, static_cast<float>(-dot(u, a)));
      leaf.v_offset.set(lane, static_cast<float>(-dot(v, a)));
    }
    return static_cast<std::int32_t>(bvh.leaves.size()) - 1;
  }

  /// Scaling about the incentre moves every side out by the same distance.
  Corners grown(const Corners& corners) const {
    const auto& [a, b, c] = corners;
    const double side_a = norm(b - c), side_b = norm(c - a), side_c = norm(a - b);
    const double perimeter = side_a + side_b + side_c;
    const Vec3d incentre = (a * side_a + b * side_b + c * side_c) * (1 / perimeter);
    const double inradius_m = 2 * area_of(corners) / perimeter;
    const double scale = 1 + min(slack_m / inradius_m, 0.5);
    const auto moved = [&](Vec3d corner) { return incentre + (corner - incentre) * scale; };
    return {moved(a), moved(b), moved(c)};
  }
};

}  // namespace

Bvh build_bvh(std::span<const Corners> triangles, double slack_m) {
  std::vector<Item> items;
  for (std::int32_t index = 0; index < std::ssize(triangles); ++index) {
    if (!(2 * area_of(triangles[index]) > 1e-3 * slack_m * slack_m)) continue;
    Item& item = items.emplace_back(Item{{}, index});
    for (const Vec3d& corner : triangles[index]) item.box.include(corner);
  }
  BvhBuilder builder{triangles, slack_m};
  builder.add_node(Cluster(items), 1);
  return std::move(builder.bvh);
}

}  // namespace echofield::sim
