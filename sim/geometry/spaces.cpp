#include "sim/geometry/spaces.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"

namespace echofield::sim {
namespace {

/// The clearance at the middle of the narrowest room, and of the narrowest that one can walk in.
constexpr double kNarrowestRoomM = 0.35, kWalkInM = 0.9;
/// The exposure of a cavity that is open at two ends, and the most that a closed one has.
constexpr double kShaft = 0.6, kClosed = 0.3;

/// Tarjan's disjoint sets. A set's name is its lowest member.
class Sets {
 public:
  explicit Sets(int size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

  int name(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(int a, int b) {
    a = name(a);
    b = name(b);
    parents_[max(a, b)] = min(a, b);
  }

 private:
  std::vector<int> parents_;
};

Vec3d any_direction(Random& random) {
  const auto z = static_cast<float>(random.uniform(-1, 1));
  return on_sphere(z, static_cast<float>(random.uniform(-0.5, 0.5))).as<double>();
}

/// For each point, the chance that three flights along the axes end outside the mesh; 1 where half
/// of the first flights do. It is 0.42 in a room without a ceiling, and 0.7 in a tube.
std::vector<float> exposures(const Lattice& lattice) {
  std::vector<float> chances(lattice.size());
  for (int flight = 0; flight < 3; ++flight) {
    std::vector<float> next(lattice.size());
    for (const Lattice::Run& run : lattice.runs()) {
      const float share =
          ((run.open_before ? 1 : chances[run.first]) + (run.open_after ? 1 : chances[run.last])) /
          6;
      for (int i = run.first; i <= run.last && share > 0; i += run.step) next[i] += share;
    }
    for (std::size_t i = 0; i < next.size(); ++i)
      chances[i] = (flight == 0 ? next[i] > 0.45F : chances[i] == 1) ? 1 : next[i];
  }
  return chances;
}

/// Sheltered points that are joined to each other: a room, or the inside of something solid.
struct Cavity {
  std::vector<int> points;
  double clearance_m = 0;  ///< at its roomiest
  double exposure = 0;     ///< the mean
  int faces = 0;
  std::map<int, int> faces_towards;  ///< other cavities, through a single surface
};

/// Also numbers the points' cavities in `numbers`, which has -1 for those outside.
std::vector<Cavity> find_cavities(const Geometry& geometry, const Lattice& lattice,
                                  std::vector<int>& numbers) {
  constexpr float kSheltered = 0.8F;
  constexpr std::size_t kMostMeasured = 256;
  const std::vector<float> exposure = exposures(lattice);
  Sets sets(lattice.size());
  for (const Lattice::Run& run : lattice.runs()) {
    for (int i = run.first; i < run.last; i += run.step) {
      if (max(exposure[i], exposure[i + run.step]) < kSheltered) sets.join(i, i + run.step);
    }
  }
  std::vector<Cavity> cavities;
  numbers.assign(lattice.size(), -1);
  for (int i = 0; i < lattice.size(); ++i) {
    if (exposure[i] >= kSheltered) continue;
    if (sets.name(i) == i) cavities.emplace_back();
    numbers[i] = sets.name(i) == i ? static_cast<int>(cavities.size()) - 1 : numbers[sets.name(i)];
    cavities[numbers[i]].points.push_back(i);
    cavities[numbers[i]].exposure += exposure[i];
  }
  for (const Lattice::Run& run : lattice.runs()) {
    const int first = numbers[run.first], last = numbers[run.last];
    const int next = run.sheet_after ? numbers[run.last + run.step] : -1;
    if (first >= 0) ++cavities[first].faces;
    if (last >= 0) ++cavities[last].faces;
    if (last < 0 || next < 0 || next == last) continue;
    ++cavities[last].faces_towards[next];
    ++cavities[next].faces_towards[last];
  }
  Random random(0);
  for (Cavity& cavity : cavities) {
    const std::int64_t count = std::ssize(cavity.points);
    cavity.exposure /= static_cast<double>(count);
    for (std::size_t i = 0; i < min(cavity.points.size(), kMostMeasured); ++i) {
      const int point =
          cavity.points[cavity.points.size() > kMostMeasured ? random.below(count) : i];
      cavity.clearance_m = max(cavity.clearance_m, geometry.clearance_m(lattice.point(point)));
    }
  }
  return cavities;
}

/// Whether it stands in a larger one, as a wardrobe or a pillar does, and is too small to walk in.
bool is_furniture(const Cavity& cavity, const std::vector<Cavity>& all) {
  return cavity.clearance_m < kWalkInM &&
         std::ranges::any_of(cavity.faces_towards, [&](const auto& entry) {
           return entry.second > 0.4 * cavity.faces &&
                  all[entry.first].clearance_m > cavity.clearance_m;
         });
}

/// The points outside every cavity that have a surface somewhere below them.
std::vector<int> over_ground(const Lattice& lattice, const std::vector<int>& labels) {
  std::vector<int> points;
  for (const Lattice::Run& run : lattice.runs()) {
    for (int i = run.first; i <= run.last && run.axis == 2 && !run.open_before; i += run.step) {
      if (labels[i] == -1) points.push_back(i);
    }
  }
  return points;
}

}  // namespace

Spaces::Spaces(const Geometry& geometry, std::span<const Vec3d> points) : geometry_(geometry) {
  const Vec3d size = geometry.bounds().size();
  if (!(size.x * size.y * size.z > 0)) {
    has_ground_ = size.x * size.y > 0;
    if (!geometry.triangles().empty()) outdoors_ = count_++;
    return;
  }
  if (geometry.is_box()) {
    count_ = 1;
    return;
  }
  const Lattice& lattice = lattice_.emplace(geometry);
  const std::vector<Cavity> cavities = find_cavities(geometry, lattice, labels_);

  std::vector<bool> closed;  // by space
  std::size_t closed_points = 0;
  bool has_room = false;
  const auto label_cavities = [&](double narrowest_m) {
    const auto is_solid = [&](const Cavity& cavity) {
      return cavity.clearance_m < narrowest_m || is_furniture(cavity, cavities);
    };
    std::size_t largest_closed = 0;
    for (const Cavity& cavity : cavities) {
      if (cavity.exposure >= kClosed || is_solid(cavity)) continue;
      largest_closed = max(largest_closed, cavity.points.size());
      closed_points += cavity.points.size();
      has_room |= cavity.clearance_m >= kWalkInM;
    }
    count_ = 0;
    for (const Cavity& cavity : cavities) {
      // Open at two ends, it is the room only if there is no better one.
      const bool is_shaft = cavity.exposure > kShaft && 4 * largest_closed > cavity.points.size();
      const int label = is_solid(cavity) ? kSolid : is_shaft ? kOutside : count_++;
      for (const int point : cavity.points) labels_[point] = label;
      if (label >= 0) closed.push_back(cavity.exposure < kClosed);
    }
  };
  double roomiest_m = 0;
  for (const Cavity& cavity : cavities) roomiest_m = max(roomiest_m, cavity.clearance_m);
  label_cavities(min(kNarrowestRoomM, roomiest_m / 2));

  // Over a closed room that nothing rises above, a point is a slip and not an outdoor scene.
  const auto stands_outdoors = [&](Vec3d point) {
    constexpr double kRiseM = 0.5;
    const double height_m = height_above_ground_m(point);
    return height_m < kMaxSceneSizeM && label_at(point) == kOutside &&
           (closed_points == 0 || point.z - height_m + kRiseM < geometry.bounds().high.z);
  };
  const auto stands_indoors = [&](Vec3d point) {
    const int label = label_at(point);
    return label >= 0 && closed[label];
  };
  const std::size_t open_points = over_ground(lattice, labels_).size();
  has_ground_ = open_points > 0 || count_ > 0;
  const bool someone_outdoors = std::ranges::any_of(points, stands_outdoors);
  const bool mostly_open = !has_room && open_points > 4 * closed_points &&
                           (someone_outdoors || std::ranges::none_of(points, stands_indoors));
  if (!has_ground_ || mostly_open || someone_outdoors) {
    // A slab or a thick screen is no room, though the mesh has none that is wider.
    if (mostly_open) label_cavities(kNarrowestRoomM);
    outdoors_ = count_++;
    for (const int point : over_ground(lattice, labels_)) labels_[point] = *outdoors_;
  }
  if (count_ > 1) join_spaces(lattice);
}

/// Rays find the openings that are too narrow for the lattice.
void Spaces::join_spaces(const Lattice& lattice) {
  Sets sets(count_);
  Random random(0);
  for (int i = 0; i < lattice.size(); ++i) {
    for (int ray = 0; ray < 2 && labels_[i] >= 0 && labels_[i] != outdoors_; ++ray) {
      const Vec3d start = lattice.point(i), way = any_direction(random);
      const double distance_m = geometry_.distance_m(start, way);
      if (std::isinf(distance_m) && outdoors_) sets.join(labels_[i], *outdoors_);
      if (std::isinf(distance_m)) continue;
      const auto seen = lattice.seen_from(start + way * (0.95 * distance_m));
      if (seen && labels_[*seen] >= 0) sets.join(labels_[i], labels_[*seen]);
    }
  }
  std::vector<int> numbers(count_);
  count_ = 0;
  for (int space = 0; space < std::ssize(numbers); ++space)
    numbers[space] = sets.name(space) == space ? count_++ : numbers[sets.name(space)];
  for (int& label : labels_) label = label < 0 ? label : numbers[label];
  if (outdoors_) outdoors_ = numbers[*outdoors_];
}

double Spaces::height_above_ground_m(Vec3d point) const {
  return geometry_.distance_m(point, {0, 0, -1});
}

int Spaces::label_at(Vec3d point) const {
  constexpr int kMostSteps = 32;
  const Vec3d half_size = geometry_.bounds().size() * 0.5;
  for (int axis = 0; axis < 3; ++axis) {
    if (!(std::abs(geometry_.local(point)[axis]) < half_size[axis])) return kOutside;
  }
  if (!lattice_) return 0;
  // A nook that the lattice misses, or takes for a solid, belongs where a random walk leads.
  Random random(0);
  for (int step = 0; step < kMostSteps; ++step) {
    const auto seen = lattice_->seen_from(point);
    if (seen && labels_[*seen] != kSolid) return labels_[*seen];
    const Vec3d way = any_direction(random);
    const double distance_m = geometry_.distance_m(point, way);
    if (std::isinf(distance_m)) return kOutside;
    if (distance_m > 100 * geometry_.standoff_m()) point = point + way * (0.6 * distance_m);
  }
  return kSolid;
}

std::optional<int> Spaces::at(Vec3d point) const {
  const int label = label_at(point);
  if (label >= 0) return label;
  if (label == kSolid || !outdoors_) return std::nullopt;
  const double away_m = has_ground_ ? height_above_ground_m(point) : norm(geometry_.local(point));
  return away_m < kMaxSceneSizeM ? outdoors_ : std::nullopt;
}

Bounds Spaces::bounds() const {
  constexpr double kHeadroomM = 3;
  Bounds box = geometry_.bounds();
  if (outdoors_ && box.size().z < 2 * kWalkInM) box.include(box.low + Vec3d{0, 0, kHeadroomM});
  for (const double side_m : {-kHeadroomM, kHeadroomM}) {
    if (outdoors_ && !has_ground_)
      box.include(geometry_.bounds().centre() + Vec3d{side_m, side_m, 0});
  }
  return box;
}

Placement Spaces::place(Vec3d point) const {
  if (!geometry_.nearby(point, 1e-9).empty()) return Placement::on_surface;
  return at(geometry_.off_surfaces(point)) ? Placement::inside : Placement::outside;
}

}  // namespace echofield::sim
