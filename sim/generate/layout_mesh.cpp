#include <algorithm>

#include "sim/generate/layout.hpp"

namespace echofield::sim {
namespace {

enum Part : std::uint32_t { kFloor, kCeiling, kWalls, kParts };

std::uint32_t surface_of(std::size_t room, Part part) {
  return static_cast<std::uint32_t>(room) * kParts + part;
}

/// A body of air, by its extent along x, y and z.
using Block = std::array<Interval, 3>;

/// Adds the lower or upper face of a box along an axis, wound to face into the box.
void add_face(Mesh& mesh, const Block& box, int axis, bool upper, std::uint32_t surface) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  if (box[u].length_mm() == 0 || box[v].length_mm() == 0) return;
  const auto corner = [&](int u_mm, int v_mm) {
    std::array<double, 3> point{};
    point[axis] = metres(upper ? box[axis].high_mm : box[axis].low_mm);
    point[u] = metres(u_mm);
    point[v] = metres(v_mm);
    return Vec3d{point[0], point[1], point[2]};
  };
  std::array corners{corner(box[u].low_mm, box[v].low_mm), corner(box[u].high_mm, box[v].low_mm),
                     corner(box[u].high_mm, box[v].high_mm), corner(box[u].low_mm, box[v].high_mm)};
  if (upper) std::ranges::reverse(corners);
  mesh.add_quad(corners, surface);
}

Block box_of(const LayoutRoom& room) { return {room.sides[0], room.sides[1], {0, room.height_mm}}; }

/// One wall of a room: a panel between its doors, and a lintel over each.
void add_wall(Mesh& mesh, const Layout& layout, std::size_t room, int axis, bool upper) {
  std::vector<Door> doors = layout.doors;
  std::erase_if(doors, [&](const Door& door) {
    return door.axis != axis || door.rooms[upper ? 0 : 1] != room;
  });
  std::ranges::sort(doors, {}, [](const Door& door) { return door.width.low_mm; });
  const Block whole = box_of(layout.rooms[room]);
  const auto add_panel = [&](Interval width, int bottom_mm) {
    Block part = whole;
    part[1 - axis] = width;
    part[2].low_mm = bottom_mm;
    add_face(mesh, part, axis, upper, surface_of(room, kWalls));
  };
  int done_mm = whole[1 - axis].low_mm;
  for (const Door& door : doors) {
    add_panel({done_mm, door.width.low_mm}, 0);
    add_panel(door.width, door.height_mm);
    done_mm = door.width.high_mm;
  }
  add_panel({done_mm, whole[1 - axis].high_mm}, 0);
}

void add_doorway(Mesh& mesh, const Layout& layout, const Door& door) {
  const auto [first, second] = door.rooms;
  Block box;
  box[door.axis] = {layout.rooms[first].sides[door.axis].high_mm,
                    layout.rooms[second].sides[door.axis].low_mm};
  box[1 - door.axis] = door.width;
  box[2] = {0, door.height_mm};
  const bool under_ceiling = door.height_mm == layout.rooms[first].height_mm;
  add_face(mesh, box, 2, false, surface_of(first, kFloor));
  add_face(mesh, box, 2, true, surface_of(first, under_ceiling ? kCeiling : kWalls));
  add_face(mesh, box, 1 - door.axis, false, surface_of(first, kWalls));
  add_face(mesh, box, 1 - door.axis, true, surface_of(first, kWalls));
}

}  // namespace

Mesh layout_mesh(const Layout& layout) {
  Mesh mesh;
  for (std::size_t room = 0; room < layout.rooms.size(); ++room) {
    for (const char* part : {"_floor", "_ceiling", "_walls"}) {
      mesh.surfaces.push_back("room" + std::to_string(room + 1) + part);
    }
    add_face(mesh, box_of(layout.rooms[room]), 2, false, surface_of(room, kFloor));
    add_face(mesh, box_of(layout.rooms[room]), 2, true, surface_of(room, kCeiling));
    for (int axis = 0; axis < 2; ++axis) {
      for (const bool upper : {false, true}) add_wall(mesh, layout, room, axis, upper);
    }
  }
  for (const Door& door : layout.doors) add_doorway(mesh, layout, door);
  return mesh;
}

}  // namespace echofield::sim
