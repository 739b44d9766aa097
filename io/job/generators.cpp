#include "io/job/generators.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/job/room_keys.hpp"
#include "io/text/text.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::io {
namespace {

void read_names(Reader& reader, const std::string& key, std::vector<std::string>& names) {
  if (const Value* value = reader.take(key)) {
    names.clear();
    for (const Value& item : value->items) names.push_back(as_builtin(item, key).name);
    if (names.empty()) names.push_back(as_builtin(*value, key).name);
  }
  reader.write(key, fmt::format("[\"{}\"]", fmt::join(names, "\", \"")));
}

sim::ApartmentSettings read_apartments(Reader& reader) {
  sim::ApartmentSettings settings;
  settings.scenes = reader.whole("scene.count", settings.scenes, 1, kMaxScenes);
  if (reader.peek("scene.geometries") != nullptr) {
    settings.geometries = reader.whole("scene.geometries", 0, 1, kMaxScenes);
  }
  read_building(reader, settings);
  reader.number("scene.variety", settings.variety, {0, 1});
  read_finishes(reader, settings);
  read_furniture(reader, settings.furniture);
  settings.sources_per_room =
      reader.whole("positions.sources_per_room", settings.sources_per_room, 1, 1000);
  if (reader.peek("positions.max_sources") != nullptr) {
    settings.max_sources = reader.whole("positions.max_sources", 0, 1, kMaxPoints);
  }
  reader.range("positions.source_height_m", settings.source_height_m, {0.01, 20});
  read_grid(reader, settings.receivers, 0.01);
  if (const std::string fault = sim::apartment_settings_fault(settings); !fault.empty()) {
    reader.peek("scene.generator")->fail(fault);
  }
  return settings;
}

sim::BoxSettings read_boxes(Reader& reader, sim::BoxSettings::Kind kind) {
  using enum sim::BoxSettings::Kind;
  sim::BoxSettings settings{kind};
  settings.scenes =
      kind == vast ? sim::kVastScenes : reader.whole("scene.count", settings.scenes, 1, kMaxScenes);
  if (kind == vast_test) {
    reader.flag("scene.random_rooms", settings.random_rooms);
    reader.flag("positions.random_yaw", settings.random_yaw);
  } else if (kind == boxes) {
    reader.number("scene.variety", settings.variety, {0, 1});
    read_furniture(reader, settings.furniture);
    settings.sources = reader.whole("positions.sources_per_room", settings.sources, 1, 1000);
    reader.range("positions.azimuth_deg", settings.azimuth_deg, {-360, 360});
    reader.range("positions.elevation_deg", settings.elevation_deg, {-90, 90});
    reader.range("positions.distance_m", settings.distance_m, {0.2, sim::kFarthestBoxSourceM});
  }
  return settings;
}

}  // namespace

void read_generator(Reader& reader, JobFile& job) {
  const std::size_t chosen =
      reader.choice("scene.generator", {"apartments", "vast", "vast-test", "boxes", "rooms"});
  if (chosen == 0) {
    job.apartments = read_apartments(reader);
  } else if (chosen == 4) {
    job.rooms = read_rooms(reader);
  } else {
    job.boxes = read_boxes(reader, static_cast<sim::BoxSettings::Kind>(chosen - 1));
  }
}

void read_building(Reader& reader, sim::ApartmentSettings& settings) {
  settings.pattern = static_cast<sim::Pattern>(reader.choice(
      "scene.pattern", {"line", "grid", "both"}, static_cast<std::size_t>(settings.pattern)));
  // Two of the largest rooms and the thickest wall fit in sim::kApartmentExtentM.
  reader.range("scene.room_size_m", settings.room_size_m, {1, 9.5});
  reader.range("scene.height_m", settings.height_m, {1, 20});
  reader.number("scene.wall_thickness_m", settings.wall_thickness_m, {0.01, 0.6});
  reader.number("scene.min_door_width_m", settings.min_door_width_m, {0.1, 9.5});
  reader.number("scene.door_height_m", settings.door_height_m, {0.5, 20});
  reader.range("scene.scattering", settings.scattering, {0, 1});
}

void read_finishes(Reader& reader, sim::ApartmentSettings& settings) {
  read_names(reader, "scene.floors", settings.floors);
  read_names(reader, "scene.ceilings", settings.ceilings);
  read_names(reader, "scene.walls", settings.walls);
}

void read_furniture(Reader& reader, double& share) {
  if (reader.peek("scene.furniture") != nullptr)
    reader.number("scene.furniture", share, {0, sim::kMostFurniture});
}

const sim::Material& as_builtin(const Value& value, const std::string& what) {
  const std::string name = lower_case(trim(as_text(value, what)));
  const sim::Material* material = sim::builtin_material(name);
  if (material == nullptr) {
    const auto names = sim::builtin_material_names();
    value.fail(fmt::format("{} is {}, which is no built-in material{}; they are {}", what,
                           value.describe(), suggest(name, names), fmt::join(names, ", ")));
  }
  return *material;
}

void read_grid(Reader& reader, sim::Grid& grid, double least_margin_m) {
  reader.number("positions.grid.spacing_m", grid.spacing_m, {0.05, sim::kMaxSceneSizeM});
  reader.number("positions.grid.height_m", grid.height_m, {0.001, sim::kMaxSceneSizeM});
  reader.number("positions.grid.margin_m", grid.margin_m, {least_margin_m, sim::kMaxSceneSizeM});
}

}  // namespace echofield::io
