#include "sim/generate/apartment.hpp"

#include <algorithm>
#include <set>

#include "sim/generate/layout.hpp"
#include "sim/geometry/openings.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/scene/separation.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

/// The defaults, and the corners of what a job may ask for.
std::vector<ApartmentSettings> varied_settings() {
  std::vector<ApartmentSettings> all(4);
  all[1].room_size_m = {7, 9.5};
  all[1].wall_thickness_m = 0.6;
  all[1].receivers.spacing_m = 1;
  all[2].room_size_m = {1.3, 1.3};
  all[2].min_door_width_m = 1.3;
  all[2].wall_thickness_m = 0.01;
  all[3].room_size_m = {1.333, 8.777};
  all[3].min_door_width_m = 1.333;
  all[3].wall_thickness_m = 0.123;
  all[3].door_height_m = 1.7;
  all[3].receivers.spacing_m = 0.33;
  return all;
}

std::size_t reachable_rooms(const Layout& layout) {
  std::set<std::size_t> reached{0};
  for (std::size_t pass = 0; pass < layout.rooms.size(); ++pass) {
    for (const Door& door : layout.doors) {
      if (reached.contains(door.rooms[0]) || reached.contains(door.rooms[1])) {
        reached.insert(door.rooms.begin(), door.rooms.end());
      }
    }
  }
  return reached.size();
}

double air_volume_m3(const Layout& layout, double wall_m) {
  double volume = 0;
  for (const LayoutRoom& room : layout.rooms) {
    volume += metres(room.sides[0].length_mm()) * metres(room.sides[1].length_mm()) *
              metres(room.height_mm);
  }
  for (const Door& door : layout.doors) {
    volume += wall_m * metres(door.width.length_mm()) * metres(door.height_mm);
  }
  return volume;
}

}  // namespace

TEST_CASE("layouts are connected, fit the square, and their meshes enclose exactly their air") {
  for (const ApartmentSettings& settings : varied_settings()) {
    REQUIRE(apartment_settings_fault(settings).empty());
    for (int i = 0; i < 1000; ++i) {
      CAPTURE(settings.room_size_m.low, i);
      const Layout layout =
          (i % 2 == 0 ? line_layout : grid_layout)({settings}, Random(3).stream(i));
      REQUIRE(layout.rooms.size() >= 2);
      REQUIRE(reachable_rooms(layout) == layout.rooms.size());
      for (const Door& door : layout.doors) {
        REQUIRE(metres(door.width.length_mm()) >= settings.min_door_width_m);
      }
      const Mesh mesh = layout_mesh(layout);
      const auto [low, high] = mesh.bounds();
      REQUIRE(std::min(low.x, low.y) >= 0);
      REQUIRE(std::max(high.x, high.y) <= kApartmentExtentM);
      // By the divergence theorem, about a point that lies in no face's plane.
      double volume_m3 = 0;
      for (const Triangle& triangle : mesh.triangles) {
        const auto [a, b, c] = mesh.corners(triangle);
        volume_m3 -= dot(a + Vec3d{1, 2, 3}, cross(b - a, c - a)) / 6;
      }
      REQUIRE(volume_m3 == Approx(air_volume_m3(layout, settings.wall_thickness_m)).epsilon(1e-9));
    }
  }
}

TEST_CASE("doors run from the least width to the whole wall") {
  std::set<int> widths_mm;
  bool hallway = false;
  for (int i = 0; i < 100; ++i) {
    const Layout layout = grid_layout({}, Random(4).stream(i));
    for (const Door& door : layout.doors) {
      widths_mm.insert(door.width.length_mm());
      hallway |=
          door.width.length_mm() == layout.rooms[door.rooms[0]].sides[1 - door.axis].length_mm();
    }
  }
  CHECK(*widths_mm.begin() == 900);
  CHECK(hallway);
}

TEST_CASE("generated scenes are closed, and their points are valid and on one lattice") {
  for (const ApartmentSettings& settings : varied_settings()) {
    const Grid& grid = settings.receivers;
    for (int i = 0; i < 8; ++i) {
      CAPTURE(settings.room_size_m.low, i);
      const Scene scene = generate_apartment(settings, 1, i);
      const Geometry geometry(scene.mesh);
      const Spaces spaces(geometry);
      REQUIRE_FALSE(has_opening(scene.mesh));
      REQUIRE(scene.materials.size() == scene.mesh.surfaces.size());
      REQUIRE(scene.sources.size() == scene.mesh.surfaces.size());  // three of each in a room
      REQUIRE(apartment_size(settings, 1, i).sources == std::ssize(scene.sources));
      REQUIRE(apartment_size(settings, 1, i).receivers == std::ssize(scene.receivers));
      REQUIRE(pairs_too_close(scene.sources, scene.receivers).empty());
      for (const Vec3d& source : scene.sources) REQUIRE(spaces.place(source) == Placement::inside);

      std::set<std::pair<double, double>> allowed;
      for (const Vec3d& point : grid_points(grid, geometry, spaces)) {
        allowed.emplace(point.x, point.y);
      }
      for (const Vec3d& point : scene.receivers) REQUIRE(allowed.erase({point.x, point.y}) == 1);
      // Only points round the jambs of doors are left out.
      REQUIRE(allowed.size() <= scene.receivers.size() / 4);
    }
  }
}

TEST_CASE("a geometry comes again with other materials, and another seed gives another") {
  ApartmentSettings settings;
  settings.geometries = 6;
  const Scene scene = generate_apartment(settings, 1, 1);
  const Scene again = generate_apartment(settings, 1, 7);
  CHECK(again.mesh.vertices == scene.mesh.vertices);
  CHECK(again.materials[0].scattering != scene.materials[0].scattering);
  CHECK(generate_apartment(settings, 2, 1).mesh.vertices != scene.mesh.vertices);
  CHECK(generate_apartment(settings, 2, 0).mesh.vertices != scene.mesh.vertices);
}

TEST_CASE("a capped number of sources is spread over rooms") {
  ApartmentSettings settings;
  settings.max_sources = 2;
  for (int i = 0; i < 50; ++i) {
    const Scene scene = generate_apartment(settings, 1, i);
    REQUIRE(scene.sources.size() == 2);
    // Two margins and a wall lie between points in different rooms.
    const Vec3d apart = scene.sources[0] - scene.sources[1];
    REQUIRE(std::max(std::abs(apart.x), std::abs(apart.y)) >= 1.1);
  }
}

TEST_CASE("varied apartments are joined and valid, and go beyond the paper's") {
  ApartmentSettings settings;
  settings.variety = 1;
  int lone_rooms = 0, skewed = 0;
  for (int index = 0; index < 300; ++index) {
    CAPTURE(index);
    const Style style = draw_style(settings, Random(index));
    REQUIRE(apartment_settings_fault(style.settings).empty());
    const Layout layout = (index % 2 == 0 ? line_layout : grid_layout)(style, Random(index));
    REQUIRE(reachable_rooms(layout) == layout.rooms.size());

    const Scene scene = generate_apartment(settings, 5, index);
    REQUIRE(std::ssize(scene.receivers) == apartment_size(settings, 5, index).receivers);
    const Geometry geometry(scene.mesh);
    const Spaces spaces(geometry);
    for (const Vec3d& point :
         {scene.sources.front(), scene.receivers.front(), scene.receivers.back()}) {
      REQUIRE(spaces.place(point) == Placement::inside);
    }
    for (const Material& material : scene.materials) {
      REQUIRE(std::ranges::max(material.absorption) <= 1);
      REQUIRE(std::ranges::max(material.scattering) <= 1);
    }
    lone_rooms += scene.materials.size() == 3 ? 1 : 0;
    const Vec3d side = scene.mesh.vertices[1] - scene.mesh.vertices[0];
    skewed += side.x != 0 && side.y != 0 ? 1 : 0;
  }
  CHECK(lone_rooms == Approx(30).margin(20));
  CHECK(skewed == Approx(120).margin(34));
}
