#include "sim/generate/furniture.hpp"

#include <algorithm>
#include <array>

#include "sim/generate/range.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::sim {
namespace {

struct Furnishing {
  const char* name;
  const char* material;
  double scattering;  ///< at 1 kHz
  Range width_m, depth_m, height_m;
  bool stands_at_wall;
};
constexpr std::array<Furnishing, 4> kFurnishings{
    {{"table", "wood_16mm", 0.3, {1, 1.8}, {0.7, 0.95}, {0.72, 0.76}, false},
     {"sofa", "chairs_upholstered_cloth", 0.5, {1.5, 2.3}, {0.85, 1}, {0.8, 0.9}, true},
     {"bed", "curtains_cotton_0.5", 0.4, {0.9, 1.8}, {2, 2.1}, {0.45, 0.6}, true},
     {"shelf", "wooden_lining", 0.7, {0.8, 1.6}, {0.28, 0.34}, {1.1, 2.1}, true}}};
constexpr double kWallGapM = 0.04, kBetweenM = 0.25, kFromPointsM = 0.1;

bool are_within(const Bounds& a, const Bounds& b, double gap_m) {
  for (int axis = 0; axis < 3; ++axis) {
    if (a.low[axis] > b.high[axis] + gap_m || b.low[axis] > a.high[axis] + gap_m) return false;
  }
  return true;
}

/// A piece's own axes: along its wall, out from it, and up.
struct Stance {
  Vec3d corner, along, out;

  Vec3d at(double along_m, double out_m, double up_m) const {
    return corner + along * along_m + out * out_m + Vec3d{0, 0, up_m};
  }
};

/// A block, without the underside if it stands on the floor, and without the back if that is
/// hidden.
void add_block(Mesh& mesh, const Stance& stance, double width_m, Range out_m, Range up_m,
               double back_from_m, std::uint32_t surface) {
  const auto add_strip = [&](double out_a, double up_a, double out_b, double up_b) {
    mesh.add_quad({stance.at(0, out_a, up_a), stance.at(0, out_b, up_b),
                   stance.at(width_m, out_b, up_b), stance.at(width_m, out_a, up_a)},
                  surface);
  };
  if (up_m.low > 0) add_strip(out_m.low, up_m.low, out_m.high, up_m.low);
  if (back_from_m < up_m.high) add_strip(out_m.low, up_m.high, out_m.low, back_from_m);
  add_strip(out_m.high, up_m.high, out_m.low, up_m.high);
  for (const double side_m : {0.0, width_m}) {
    mesh.add_quad(
        {stance.at(side_m, out_m.low, up_m.low), stance.at(side_m, out_m.high, up_m.low),
         stance.at(side_m, out_m.high, up_m.high), stance.at(side_m, out_m.low, up_m.high)},
        surface);
  }
}

/// Adds a piece of this size, as its profile drawn out along its width.
void add_piece(Scene& scene, const Furnishing& kind, const Stance& stance, Vec3d size_m) {
  std::vector<std::string>& names = scene.mesh.surfaces;
  const auto surface =
      static_cast<std::uint32_t>(std::ranges::find(names, kind.name) - names.begin());
  if (surface == names.size()) {
    names.emplace_back(kind.name);
    scene.materials.push_back(*builtin_material(kind.material));
    scene.materials.back().scattering = rising_scattering(kind.scattering);
  }
  const auto [width_m, depth_m, height_m] = size_m;
  const auto add_front = [&](double out_m, Range up_m) {
    scene.mesh.add_quad(
        {stance.at(0, out_m, up_m.low), stance.at(0, out_m, up_m.high),
         stance.at(size_m.x, out_m, up_m.high), stance.at(size_m.x, out_m, up_m.low)},
        surface);
  };
  constexpr double kTableTopM = 0.04, kSeatM = 0.45, kBackrestM = 0.25;
  if (kind.name == std::string_view("sofa")) {
    add_block(scene.mesh, stance, width_m, {0, kBackrestM}, {0, height_m}, 0, surface);
    add_front(kBackrestM, {kSeatM, height_m});
    add_block(scene.mesh, stance, width_m, {kBackrestM, depth_m}, {0, kSeatM}, kSeatM, surface);
    add_front(depth_m, {0, kSeatM});
    return;
  }
  const Range up_m{kind.stands_at_wall ? 0 : height_m - kTableTopM, height_m};
  add_block(scene.mesh, stance, width_m, {0, depth_m}, up_m, up_m.low, surface);
  add_front(depth_m, up_m);
}

Stance draw_stance(const Bounds& room, const Furnishing& kind, Vec3d size_m, Random& random) {
  const bool along_x = random.chance(0.5), far_wall = random.chance(0.5);
  const Vec3d along = along_x ? Vec3d{1, 0, 0} : Vec3d{0, 1, 0}, across{along.y, along.x, 0};
  const Vec3d out = far_wall ? -across : across;
  const double length_m = dot(room.size(), along), breadth_m = dot(room.size(), across);
  const double along_m = random.uniform(kWallGapM, length_m - size_m.x - kWallGapM);
  const double out_m =
      kind.stands_at_wall ? kWallGapM : random.uniform(kWallGapM, breadth_m - size_m.y);
  return {room.low + across * (far_wall ? breadth_m : 0) + along * along_m + out * out_m, along,
          out};
}

}  // namespace

void furnish(Scene& scene, const Floors& floors, double share, double array_radius_m,
             Random random) {
  constexpr int kMostMisses = 40, kMostPieces = 200;
  std::vector<Bounds> taken = floors.passages;
  for (const Bounds& room : floors.rooms) {
    double left_m2 = share * room.size().x * room.size().y;
    for (int misses = 0, pieces = 0;
         left_m2 > 0.3 && misses < kMostMisses && pieces < kMostPieces;) {
      const Furnishing& kind = kFurnishings[random.below(kFurnishings.size())];
      const Vec3d size_m{kind.width_m.draw(random), kind.depth_m.draw(random),
                         kind.height_m.draw(random)};
      const Stance stance = draw_stance(room, kind, size_m, random);
      Bounds piece;
      piece.include(stance.corner);
      piece.include(stance.at(size_m.x, size_m.y, size_m.z));
      const auto is_near = [&](double gap_m) {
        return [&piece, gap_m](Vec3d point) { return are_within(piece, {point, point}, gap_m); };
      };
      const Vec3d gap{kWallGapM / 2, kWallGapM / 2, 0};
      const bool fits =
          size_m.x * size_m.y < 2 * left_m2 &&
          room.holds(piece.low - gap + Vec3d{0, 0, kWallGapM}) &&
          room.holds(piece.high + gap + Vec3d{0, 0, kWallGapM}) &&
          std::ranges::none_of(
              taken, [&](const Bounds& other) { return are_within(piece, other, kBetweenM); }) &&
          std::ranges::none_of(scene.sources, is_near(kFromPointsM)) &&
          std::ranges::none_of(scene.receivers, is_near(kFromPointsM + array_radius_m));
      misses = fits ? 0 : misses + 1;
      if (!fits) continue;
      add_piece(scene, kind, stance, size_m);
      taken.push_back(piece);
      left_m2 -= size_m.x * size_m.y;
      ++pieces;
    }
  }
}

}  // namespace echofield::sim
