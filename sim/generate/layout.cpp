#include "sim/generate/layout.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::sim {
namespace {

/// Lengths are drawn in steps, which keeps slivers out of the mesh.
constexpr int kStepMm = 50;
/// A plan is moved off the origin by up to this, so that walls take any place among the receivers.
constexpr int kShiftMm = 300;
constexpr int kExtentMm = static_cast<int>(kApartmentExtentM * 1000) - kShiftMm;
/// Less wall than this is not left beside a door.
constexpr int kLeastJambMm = 100;
/// That a wall has a door although its rooms are joined already.
constexpr double kExtraDoorChance = 0.3;
constexpr double kNarrowDoorChance = 0.8;
/// That a side of a grid has three rooms and not two; it gives the paper's four million responses.
constexpr double kThreeRoomChance = 0.3;

int millimetres(double m) { return static_cast<int>(std::lround(m * 1000)); }
Interval millimetres(Range m) { return {millimetres(m.low), millimetres(m.high)}; }

Interval overlap(Interval a, Interval b) {
  return {std::max(a.low_mm, b.low_mm), std::min(a.high_mm, b.high_mm)};
}

class LayoutGenerator {
 public:
  LayoutGenerator(const Style& style, Random random) : style_(style), random_(random) {}

  /// Two to five rooms, each pushed sideways against the one before.
  Layout line() {
    Interval before;
    for (const Interval along : row(2 + random_.below(4))) {
      const int depth = draw(sizes_);
      int low = (kExtentMm - depth) / 2 / kStepMm * kStepMm;
      if (!layout_.rooms.empty()) {
        const int shared = std::max(least_door_mm_, std::min(depth, before.length_mm()) * 2 / 3);
        const int step = draw({0, before.length_mm() + depth - 2 * shared});
        // Counted from the flush position, so that the steps of all rooms agree.
        const int furthest_back = (depth - shared) / kStepMm * kStepMm;
        low = std::clamp(std::min(before.low_mm - furthest_back + step, before.high_mm - shared), 0,
                         kExtentMm - depth);
      }
      before = {low, low + depth};
      layout_.rooms.push_back({{along, before}, draw(heights_)});
    }
    return finish();
  }

  /// Two or three columns of two or three rooms; each column has its cross walls in other places.
  Layout grid() {
    const std::vector<Interval> rows = row(grid_side());
    for (const Interval column : row(grid_side())) {
      std::vector<Interval> own = rows;
      for (std::size_t i = 1; i < own.size(); ++i) {
        const int both = own[i - 1].length_mm() + own[i].length_mm();
        const int first = draw(overlap(sizes_, {both - sizes_.high_mm, both - sizes_.low_mm}));
        own[i - 1].high_mm = own[i - 1].low_mm + first;
        own[i].low_mm = own[i - 1].high_mm + wall_mm_;
      }
      for (const Interval side : own) layout_.rooms.push_back({{column, side}, draw(heights_)});
    }
    return finish();
  }

 private:
  int draw(Interval range) {
    return range.low_mm +
           kStepMm * static_cast<int>(random_.below(range.length_mm() / kStepMm + 1));
  }

  int grid_side() { return random_.chance(kThreeRoomChance) ? 3 : 2; }

  /// Sides of rooms with walls between them: as many as are asked for, or as fit.
  std::vector<Interval> row(std::int64_t count) {
    std::vector<Interval> sides;
    int low = 0;
    for (; count > 0; --count) {
      const int high = low + draw(sizes_);
      if (high > kExtentMm) break;
      sides.push_back({low, high});
      low = high + wall_mm_;
    }
    return sides;
  }

  Layout finish() {
    // The last room ends a line or is a grid's corner, so the others stay joined without it.
    if (style_.outline == Outline::without_a_corner && layout_.rooms.size() > 2)
      layout_.rooms.pop_back();
    if (style_.outline == Outline::one_room) layout_.rooms.resize(1);
    const bool turned = random_.below(2) == 1;
    for (LayoutRoom& room : layout_.rooms) {
      if (turned) std::swap(room.sides[0], room.sides[1]);
    }
    for (int axis = 0; axis < 2; ++axis) {
      int shift = kExtentMm;
      for (const LayoutRoom& room : layout_.rooms) shift = std::min(shift, room.sides[axis].low_mm);
      shift -= draw({0, kShiftMm - kStepMm});
      for (LayoutRoom& room : layout_.rooms) {
        room.sides[axis] = {room.sides[axis].low_mm - shift, room.sides[axis].high_mm - shift};
      }
    }
    add_doors();
    return std::move(layout_);
  }

  /// Each wall that two rooms share and that is wide enough, as a door that fills it.
  std::vector<Door> shared_walls() const {
    std::vector<Door> walls;
    const std::vector<LayoutRoom>& rooms = layout_.rooms;
    for (std::size_t a = 0; a < rooms.size(); ++a) {
      for (std::size_t b = 0; b < rooms.size(); ++b) {
        for (int axis = 0; axis < 2; ++axis) {
          const Interval width = overlap(rooms[a].sides[1 - axis], rooms[b].sides[1 - axis]);
          if (rooms[a].sides[axis].high_mm + wall_mm_ == rooms[b].sides[axis].low_mm &&
              width.length_mm() >= least_door_mm_) {
            walls.push_back(
                {{a, b}, axis, width, std::min(rooms[a].height_mm, rooms[b].height_mm)});
          }
        }
      }
    }
    return walls;
  }

  /// A random spanning tree (Kruskal's algorithm), and a few doors more.
  void add_doors() {
    std::vector<Door> walls = shared_walls();
    shuffle(walls, random_);
    std::vector<std::size_t> group(layout_.rooms.size());
    std::iota(group.begin(), group.end(), 0);
    for (Door door : walls) {
      const std::size_t kept = group[door.rooms[0]];
      const std::size_t joined = group[door.rooms[1]];
      if (kept == joined && random_.uniform() >= kExtraDoorChance) continue;
      std::ranges::replace(group, joined, kept);

      const Interval wall = door.width;
      const bool narrow = settings_.narrow_doors && random_.chance(kNarrowDoorChance);
      const int width = draw(
          {least_door_mm_, std::min(wall.length_mm(), narrow ? least_door_mm_ + 300 : kExtentMm)});
      const int low = draw({wall.low_mm, wall.high_mm - width});
      if (low - wall.low_mm >= kLeastJambMm) door.width.low_mm = low;
      if (wall.high_mm - (low + width) >= kLeastJambMm) door.width.high_mm = low + width;
      // An opening as wide as the wall is a hallway, and reaches the lower ceiling.
      if (door.width.length_mm() < wall.length_mm()) {
        door.height_mm = std::min(door.height_mm, millimetres(settings_.door_height_m));
      }
      layout_.doors.push_back(door);
    }
  }

  const Style& style_;
  const ApartmentSettings& settings_ = style_.settings;
  Random random_;
  Interval sizes_ = millimetres(settings_.room_size_m);
  Interval heights_ = millimetres(settings_.height_m);
  int wall_mm_ = millimetres(settings_.wall_thickness_m);
  int least_door_mm_ = millimetres(settings_.min_door_width_m);
  Layout layout_;
};

}  // namespace

Layout line_layout(const Style& style, Random random) {
  return LayoutGenerator(style, random).line();
}

Layout grid_layout(const Style& style, Random random) {
  return LayoutGenerator(style, random).grid();
}

}  // namespace echofield::sim
