#include "sim/generate/apartment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/generate/layout.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::sim {
namespace {

/// Names of random streams, far from the scene numbers that name the solver's.
enum Stream : std::uint64_t {
  kLayouts = 0xa9a7'0000'0000'0000,
  kMaterials,
  kSources,
  kStyles,
  kVariedMaterials,
  kSkews,
  kFurniture
};

/// Lengths that are compared may have been rounded to millimetres.
constexpr double kRoundingM = 0.001;

Style style_of(const ApartmentSettings& settings, std::uint64_t seed, std::int64_t scene) {
  return draw_style(settings,
                    Random(seed).stream(kStyles).stream(apartment_geometry(settings, scene)));
}

Layout layout_of(const Style& style, std::uint64_t seed, std::int64_t scene) {
  const std::int64_t geometry = apartment_geometry(style.settings, scene);
  const Random random = Random(seed).stream(kLayouts).stream(geometry);
  const Pattern pattern = style.settings.pattern;
  const bool line = pattern == Pattern::both ? geometry % 2 == 0 : pattern == Pattern::line;
  return line ? line_layout(style, random) : grid_layout(style, random);
}

Range within_margin(const Grid& grid, Interval side) {
  return {metres(side.low_mm) + grid.margin_m, metres(side.high_mm) - grid.margin_m};
}

GridSpan span_within(const Grid& grid, Interval side) {
  const Range range = within_margin(grid, side);
  return grid_span(grid, range.low, range.high);
}

/// A rectangle of receivers, along x and y.
using Patch = std::array<GridSpan, 2>;

/// One for each room, and one that leads through each doorway that leaves the margin free.
std::vector<Patch> receiver_patches(const Grid& grid, const Layout& layout) {
  std::vector<Patch> patches;
  patches.reserve(layout.rooms.size() + layout.doors.size());
  for (const LayoutRoom& room : layout.rooms) {
    patches.push_back({span_within(grid, room.sides[0]), span_within(grid, room.sides[1])});
  }
  for (const Door& door : layout.doors) {
    if (metres(door.height_mm) < grid.height_m + grid.margin_m) continue;
    Patch patch;
    patch[door.axis] = {patches[door.rooms[0]][door.axis].end,
                        patches[door.rooms[1]][door.axis].first};
    patch[1 - door.axis] = span_within(grid, door.width);
    patches.push_back(patch);
  }
  return patches;
}

std::int64_t source_count(const ApartmentSettings& settings, const Layout& layout) {
  const std::int64_t count = settings.sources_per_room * std::ssize(layout.rooms);
  return std::min(count, settings.max_sources.value_or(count));
}

/// Anywhere within the margin that is, in plan, a third of the spacing from every receiver.
Vec3d draw_source(const ApartmentSettings& settings, const LayoutRoom& room, Random& random) {
  const Grid& grid = settings.receivers;
  const auto off_line_m = [&](double m) {
    return std::remainder(m - grid.line_m(0), grid.spacing_m);
  };
  for (;;) {
    const Vec3d point{within_margin(grid, room.sides[0]).draw(random),
                      within_margin(grid, room.sides[1]).draw(random),
                      settings.source_height_m.draw(random)};
    if (std::hypot(off_line_m(point.x), off_line_m(point.y)) >= grid.spacing_m / 3) return point;
  }
}

std::vector<Vec3d> draw_sources(const ApartmentSettings& settings, const Layout& layout,
                                Random random) {
  std::vector<std::size_t> order(layout.rooms.size());
  std::iota(order.begin(), order.end(), 0);
  shuffle(order, random);
  std::vector<Vec3d> sources(source_count(settings, layout));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i] = draw_source(settings, layout.rooms[order[i % order.size()]], random);
  }
  return sources;
}

std::vector<Material> draw_materials(const ApartmentSettings& settings, const Layout& layout,
                                     Random random) {
  std::vector<Material> materials;
  for (std::size_t room = 0; room < layout.rooms.size(); ++room) {
    for (const auto* names : {&settings.floors, &settings.ceilings, &settings.walls}) {
      Material material = *builtin_material((*names)[random.below(std::ssize(*names))]);
      material.scattering = rising_scattering(settings.scattering.draw(random));
      materials.push_back(std::move(material));
    }
  }
  return materials;
}

Floors floors_of(const Layout& layout) {
  constexpr int kBeforeDoorMm = 500;
  const auto bounds = [](std::array<Interval, 2> sides, int height_mm) {
    return Bounds{{metres(sides[0].low_mm), metres(sides[1].low_mm), 0},
                  {metres(sides[0].high_mm), metres(sides[1].high_mm), metres(height_mm)}};
  };
  Floors floors;
  for (const LayoutRoom& room : layout.rooms)
    floors.rooms.push_back(bounds(room.sides, room.height_mm));
  for (const Door& door : layout.doors) {
    std::array sides{door.width, door.width};
    sides[door.axis] = {layout.rooms[door.rooms[0]].sides[door.axis].high_mm - kBeforeDoorMm,
                        layout.rooms[door.rooms[1]].sides[door.axis].low_mm + kBeforeDoorMm};
    floors.passages.push_back(bounds(sides, door.height_mm));
  }
  return floors;
}

Scene without_points(const Style& style, const Layout& layout, std::uint64_t seed,
                     std::int64_t scene) {
  return {layout_mesh(layout),
          draw_materials(style.settings, layout, Random(seed).stream(kMaterials).stream(scene)),
          {},
          {}};
}

}  // namespace

Building apartment_building(const ApartmentSettings& settings, std::uint64_t seed,
                            std::int64_t scene) {
  const Style style = style_of(settings, seed, scene);
  const Layout layout = layout_of(style, seed, scene);
  return {without_points(style, layout, seed, scene), floors_of(layout)};
}

std::string apartment_settings_fault(const ApartmentSettings& settings) {
  const Grid& grid = settings.receivers;
  const double side_m = settings.room_size_m.low;
  if (const double need_m = 2 * grid.margin_m + grid.spacing_m; side_m < need_m - 1e-9) {
    return fmt::format(
        "room_size_m starts at {} m, but a room needs {:g} m for receivers with the grid's "
        "margin_m and spacing_m",
        side_m, need_m);
  }
  if (settings.min_door_width_m > side_m) {
    return fmt::format("min_door_width_m is {} m, more than the {} m where room_size_m starts",
                       settings.min_door_width_m, side_m);
  }
  if (grid.height_m < grid.margin_m ||
      grid.height_m + grid.margin_m > settings.height_m.low + 1e-9) {
    return fmt::format(
        "the grid's height_m of {} m is within its margin_m of {} m of the floor, or of a ceiling "
        "at {} m, where the scene's height_m starts",
        grid.height_m, grid.margin_m, settings.height_m.low);
  }
  if (settings.source_height_m.high > settings.height_m.low - kRoundingM) {
    return fmt::format("source_height_m reaches {} m, but a ceiling may be at {} m (height_m)",
                       settings.source_height_m.high, settings.height_m.low);
  }
  return "";
}

Scene generate_apartment(const ApartmentSettings& settings, std::uint64_t seed,
                         std::int64_t scene) {
  const Style style = style_of(settings, seed, scene);
  const Layout layout = layout_of(style, seed, scene);
  Scene made = without_points(style, layout, seed, scene);
  made.sources = draw_sources(settings, layout, Random(seed).stream(kSources).stream(scene));
  const Grid& grid = settings.receivers;
  for (const auto& [x, y] : receiver_patches(grid, layout)) {
    for (std::int64_t i = x.first; i < x.end; ++i) {
      for (std::int64_t j = y.first; j < y.end; ++j) {
        made.receivers.push_back({grid.line_m(i), grid.line_m(j), grid.height_m});
      }
    }
  }
  if (style.varied)
    vary_materials(made.materials, Random(seed).stream(kVariedMaterials).stream(scene));
  if (settings.furniture > 0)
    furnish(made, floors_of(layout), settings.furniture, 0,
            Random(seed).stream(kFurniture).stream(scene));
  if (style.skewed)
    skew(made, Random(seed).stream(kSkews).stream(apartment_geometry(settings, scene)));
  return made;
}

SceneSize apartment_size(const ApartmentSettings& settings, std::uint64_t seed,
                         std::int64_t scene) {
  const Style style = style_of(settings, seed, scene);
  const Layout layout = layout_of(style, seed, scene);
  SceneSize size{source_count(settings, layout), 0};
  for (const auto& [x, y] : receiver_patches(settings.receivers, layout)) {
    size.receivers += x.count() * y.count();
  }
  return size;
}

}  // namespace echofield::sim
