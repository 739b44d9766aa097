#include "workflows/library/plan_drawing.hpp"

#include "sim/geometry/spaces.hpp"

namespace echofield::workflows {

namespace {

using learn::kPixelM;

/// Adds the parts of a pixel that are in the room, each under the pixel that it belongs with.
void add_cut_tiles(const learn::FloorMap& map, const sim::Geometry& geometry,
                   const sim::Spaces& spaces, int pixel, std::vector<io::Tile>& tiles) {
  constexpr int kParts = 4;
  constexpr double kPartM = kPixelM / kParts;
  const Vec3d corner = map.centre(pixel) - Vec3d{kPixelM / 2, kPixelM / 2, 0};
  for (int row = 0; row < kParts; ++row) {
    std::optional<int> previous;
    for (int column = 0; column < kParts; ++column) {
      const Vec3d low = corner + Vec3d{column * kPartM, row * kPartM, 0};
      const Vec3d middle = low + Vec3d{kPartM / 2, kPartM / 2, 0};
      std::optional<int> owner;
      if (spaces.place(middle) == sim::Placement::inside) {
        owner = learn::visible_pixel(map, geometry, middle);
      }
      if (owner && owner == previous) {
        tiles.back().right_m += kPartM;
      } else if (owner) {
        tiles.push_back({low.x, low.y, low.x + kPartM, low.y + kPartM, *owner});
      }
      previous = owner;
    }
  }
}

}  // namespace

io::PlanDrawing drawing_of(const learn::FloorMap& map, const sim::Mesh& mesh) {
  io::PlanDrawing plan;
  plan.grid = map.grid;
  plan.walls = learn::slice(mesh, map.height_m);
  const sim::Geometry geometry(mesh);
  const sim::Spaces spaces(geometry);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    const Vec3d low = map.centre(pixel) - Vec3d{kPixelM / 2, kPixelM / 2, 0};
    if (map.wall[pixel]) {
      add_cut_tiles(map, geometry, spaces, pixel, plan.tiles);
    } else if (map.inside[pixel]) {
      plan.tiles.push_back({low.x, low.y, low.x + kPixelM, low.y + kPixelM, pixel});
    }
  }
  return plan;
}

}  // namespace echofield::workflows
