#include "sim/mesh/flats.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "sim/geometry/polygon.hpp"
#include "sim/mesh/sides.hpp"

namespace echofield::sim {
namespace {

/// Above the rounding of a file with four decimals.
constexpr double kFlatM = 2.5e-4, kStraightM = 1.5e-4;
constexpr std::size_t kFewestTriangles = 32;
/// Cutting up an outline takes time as the cube of its corners.
constexpr std::size_t kMostCorners = 400;

/// Joined triangles of one surface in one plane.
struct Flat {
  std::vector<std::uint32_t> triangles;
  Vec3d area;               ///< square to the plane
  std::vector<Link> rim{};  ///< counter-clockwise about `area`
};

class FlatFinder {
 public:
  explicit FlatFinder(const Mesh& mesh)
      : mesh_(mesh), sides_(mesh), seeds_(mesh.triangles.size(), kUntaken) {}

  bool is_taken(std::uint32_t triangle) const { return seeds_[triangle] != kUntaken; }

  /// The plane is the mean of those so far, since a small triangle's own is uncertain.
  Flat grow(std::uint32_t seed) {
    constexpr int kMostAtAnEdge = 16;
    Flat flat{{seed}, area_at(seed)};
    seeds_[seed] = seed;
    const Vec3d origin = mesh_.vertices[mesh_.triangles[seed].vertices[0]];
    for (std::size_t i = 0; i < flat.triangles.size(); ++i) {
      const std::uint32_t triangle = flat.triangles[i];
      const Vec3d normal = normalized(flat.area);
      for (std::uint32_t side = 3 * triangle; side < 3 * triangle + 3; ++side) {
        bool joined = false;
        std::uint32_t other = sides_.next(side);
        // Winding matters where a face has a twin on its back, and four sides or more then meet.
        const bool twinned =
            other != side && sides_.next(other) != side && sides_.next(sides_.next(other)) != side;
        for (int n = 0; other != side && n < kMostAtAnEdge; other = sides_.next(other), ++n) {
          const std::uint32_t next = other / 3;
          if (!is_taken(next) && mesh_.triangles[next].surface == mesh_.triangles[seed].surface &&
              lies_in(next, origin, normal) && (!twinned || dot(area_at(next), normal) > 0)) {
            seeds_[next] = seed;
            flat.triangles.push_back(next);
            flat.area = flat.area + area_at(next) * std::copysign(1, dot(area_at(next), normal));
          }
          joined |= seeds_[next] == seed;
        }
        if (joined) continue;
        Link& link = flat.rim.emplace_back(sides_.from(side), sides_.to(side));
        if (dot(area_at(triangle), normal) < 0) std::swap(link.first, link.second);
      }
    }
    return flat;
  }

 private:
  static constexpr std::uint32_t kUntaken = ~std::uint32_t{0};

  Vec3d area_at(std::uint32_t triangle) const {
    return vector_area(mesh_.corners(mesh_.triangles[triangle]));
  }
  bool lies_in(std::uint32_t triangle, Vec3d origin, Vec3d normal) const {
    const Vec3d area = area_at(triangle);
    return std::pow(dot(area, normal), 2) > 0.98 * dot(area, area) &&
           std::ranges::all_of(mesh_.corners(mesh_.triangles[triangle]), [&](Vec3d corner) {
             return std::abs(dot(corner - origin, normal)) < kFlatM;
           });
  }

  const Mesh& mesh_;
  Sides sides_;
  std::vector<std::uint32_t> seeds_;
};

/// A flat's outline, with its holes.
class Outline {
 public:
  Outline(const std::vector<Vec3d>& vertices, Vec3d normal) : at_(vertices), normal_(normal) {}

  /// One loop that reaches the holes through slits; nothing if that cannot be had.
  std::optional<Loop> of(std::vector<Link> rim) const {
    std::vector<Loop> loops;
    std::size_t corners = 0;
    for (const Loop& loop : loops_of(std::move(rim))) {
      Loop straight = straightened(loop);
      corners += straight.size();
      if (corners > kMostCorners) return std::nullopt;
      if (straight.size() >= 3) loops.push_back(std::move(straight));
    }
    if (loops.empty()) return std::nullopt;
    std::ranges::stable_sort(loops, {}, [&](const Loop& loop) { return -area(loop); });
    while (loops.size() > 1) {
      if (!join_a_hole(loops)) return std::nullopt;
    }
    return loops[0];
  }

 private:
  double turn(std::uint32_t a, std::uint32_t b, std::uint32_t c) const {
    return dot(cross(at_[b] - at_[a], at_[c] - at_[a]), normal_);
  }
  double area(const Loop& loop) const {
    double sum = 0;
    for (std::size_t i = 2; i < loop.size(); ++i) sum += turn(loop[0], loop[i - 1], loop[i]);
    return sum;
  }
  double off_line_m(std::uint32_t a, std::uint32_t vertex, std::uint32_t b) const {
    const Vec3d along = at_[b] - at_[a], offset = at_[vertex] - at_[a];
    return norm(offset -
                along * clamp(dot(offset, along) / (dot(along, along) + 1e-300), 0.0, 1.0));
  }

  /// Douglas and Peucker (1973). It gives up past kMostCorners.
  Loop straightened(const Loop& loop) const {
    Loop kept;
    std::vector<std::size_t> ends{loop.size()};
    for (std::size_t from = 0; !ends.empty() && kept.size() + ends.size() <= 2 * kMostCorners;) {
      std::size_t furthest = from;
      double furthest_m = kStraightM;
      for (std::size_t i = from + 1; i < ends.back(); ++i) {
        const double m = off_line_m(loop[from], loop[i], loop[ends.back() % loop.size()]);
        if (m > furthest_m) std::tie(furthest, furthest_m) = std::pair(i, m);
      }
      if (furthest != from) {
        ends.push_back(furthest);
        continue;
      }
      kept.push_back(loop[from]);
      from = ends.back();
      ends.pop_back();
    }
    if (!ends.empty()) return loop;
    // The start, and ties, may lie in the middle of a side.
    for (std::size_t i = kept.size(); i-- > 0;) {
      const std::size_t n = kept.size();
      if (off_line_m(kept[(i + n - 1) % n], kept[i], kept[(i + 1) % n]) < kStraightM)
        kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(i));
    }
    return kept;
  }

  /// Whether a line from a loop's corner starts into the flat.
  bool opens_to(const Loop& loop, std::size_t i, std::uint32_t to) const {
    const std::uint32_t before = loop[(i + loop.size() - 1) % loop.size()];
    const std::uint32_t after = loop[(i + 1) % loop.size()];
    const bool first = turn(before, loop[i], to) > 0, second = turn(loop[i], after, to) > 0;
    return turn(before, loop[i], after) > 0 ? first && second : first || second;
  }
  bool is_clear(std::uint32_t a, std::uint32_t b, const std::vector<Loop>& loops) const {
    for (const Loop& loop : loops) {
      for (std::size_t i = 0; i < loop.size(); ++i) {
        const std::uint32_t c = loop[i], d = loop[(i + 1) % loop.size()];
        if (c != a && c != b && off_line_m(a, c, b) < kStraightM) return false;
        if (turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0) return false;
      }
    }
    return true;
  }

  /// By the shortest slit from the first loop that crosses nothing.
  bool join_a_hole(std::vector<Loop>& loops) const {
    Loop& outer = loops[0];
    double shortest_m = HUGE_VAL;
    std::ptrdiff_t best_hole = 0, best_inner = 0, best_outer = 0;
    for (std::ptrdiff_t hole = 1; hole < std::ssize(loops); ++hole) {
      for (std::ptrdiff_t j = 0; j < std::ssize(loops[hole]); ++j) {
        for (std::ptrdiff_t i = 0; i < std::ssize(outer); ++i) {
          const std::uint32_t a = outer[i], b = loops[hole][j];
          const double m = norm(at_[a] - at_[b]);
          if (m >= shortest_m || !opens_to(outer, i, b) || !opens_to(loops[hole], j, a) ||
              !is_clear(a, b, loops))
            continue;
          std::tie(shortest_m, best_hole, best_inner, best_outer) = std::tuple(m, hole, j, i);
        }
      }
    }
    if (best_hole == 0) return false;
    Loop& hole = loops[best_hole];
    std::rotate(hole.begin(), hole.begin() + best_inner, hole.end());
    hole.insert(hole.end(), {hole[0], outer[best_outer]});
    outer.insert(outer.begin() + best_outer + 1, hole.begin(), hole.end());
    loops.erase(loops.begin() + best_hole);
    return true;
  }

  const std::vector<Vec3d>& at_;
  Vec3d normal_;
};

/// Empty if it cannot be done.
std::vector<Triangle> cut_anew(const Mesh& mesh, const Flat& flat) {
  if (flat.triangles.size() < kFewestTriangles) return {};
  const auto outline = Outline(mesh.vertices, normalized(flat.area)).of(flat.rim);
  if (!outline || 2 * outline->size() > flat.triangles.size()) return {};
  std::vector<Vec3d> corners;
  for (const std::uint32_t vertex : *outline) corners.push_back(mesh.vertices[vertex]);
  std::vector<Triangle> triangles;
  double area = 0, rim_m = 0;
  for (const auto& [a, b, c] : triangulate(corners).value_or(std::vector<CornerTriple>{})) {
    triangles.push_back(
        {{(*outline)[a], (*outline)[b], (*outline)[c]}, mesh.triangles[flat.triangles[0]].surface});
    area += area_of({corners[a], corners[b], corners[c]});
  }
  for (const auto& [a, b] : flat.rim) rim_m += norm(mesh.vertices[a] - mesh.vertices[b]);
  if (std::abs(area - norm(flat.area)) > kStraightM * rim_m / 2) triangles.clear();
  return triangles;
}

}  // namespace

void merge_flats(Mesh& mesh) {
  FlatFinder finder(mesh);
  std::vector<bool> replaced(mesh.triangles.size());
  std::vector<Triangle> merged;
  for (std::uint32_t seed = 0; seed < mesh.triangles.size(); ++seed) {
    if (!finder.is_taken(seed)) {
      const Flat flat = finder.grow(seed);
      const std::vector<Triangle> fewer = cut_anew(mesh, flat);
      merged.insert(merged.end(), fewer.begin(), fewer.end());
      for (const std::uint32_t triangle : flat.triangles) replaced[triangle] = !fewer.empty();
    }
    if (!replaced[seed]) merged.push_back(mesh.triangles[seed]);
  }
  mesh.triangles = std::move(merged);
}

}  // namespace echofield::sim
