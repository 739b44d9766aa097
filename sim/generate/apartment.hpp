#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/generate/furniture.hpp"
#include "sim/generate/range.hpp"
#include "sim/scene/grid.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::sim {

/// Apartments lie within this square from the origin, unless they are skewed.
inline constexpr double kApartmentExtentM = 20;

/// Rooms in a row; a rectangle divided into rooms; or the two in turn.
enum class Pattern { line, grid, both };

/// The apartments of "Scene-wide Acoustic Parameter Estimation", section 3.2. Lengths of the
/// building are rounded to millimetres.
struct ApartmentSettings {
  std::int64_t scenes = 1000;
  /// After this many scenes the geometries come again, with other materials and sources.
  std::optional<std::int64_t> geometries;
  Pattern pattern = Pattern::both;
  Range room_size_m{2.2, 4.0};
  Range height_m{2.4, 3.6};
  double wall_thickness_m = 0.1;
  double min_door_width_m = 0.9;
  double door_height_m = 2.1;
  bool narrow_doors = false;   ///< most doors are of about the least width, as in real homes
  double variety = 0;          ///< the share of geometries that set these sizes aside (variety.hpp)
  Range scattering{0.1, 0.5};  ///< at 1 kHz
  /// Names of built-in materials, to draw from.
  std::vector<std::string> floors{"unpainted_concrete", "ceramic_tiles", "linoleum_on_concrete",
                                  "wood_16mm",          "hard_surface",  "carpet_thin",
                                  "carpet_tufted_9m",   "reflector",     "absorber"};
  std::vector<std::string> ceilings{"unpainted_concrete",
                                    "hard_surface",
                                    "ceiling_plasterboard",
                                    "plasterboard",
                                    "wood_16mm",
                                    "wooden_lining",
                                    "ceiling_perforated_gypsum_board",
                                    "reflector",
                                    "absorber"};
  std::vector<std::string> walls{
      "unpainted_concrete",  "brickwork", "hard_surface", "ceramic_tiles", "plasterboard",
      "double_glazing_10mm", "wood_16mm", "wooden_door",  "plywood_thin",  "wooden_lining",
      "curtains_cotton_0.5", "reflector", "absorber"};
  Range source_height_m{1.2, 1.8};
  std::int64_t sources_per_room = 3;
  std::optional<std::int64_t> max_sources;  ///< in a scene; they are spread over its rooms
  Grid receivers;
  double furniture = 0;  ///< the share of the floor that it covers
};

struct SceneSize {
  std::int64_t sources = 0;
  std::int64_t receivers = 0;
};

/// Why these settings cannot give valid scenes; empty if they can. The rest assume that they can.
std::string apartment_settings_fault(const ApartmentSettings& settings);

/// Which geometry a scene has.
inline std::int64_t apartment_geometry(const ApartmentSettings& settings, std::int64_t scene) {
  return settings.geometries ? scene % *settings.geometries : scene;
}

/// Follows from the seed and the scene's number, whatever the number of scenes.
Scene generate_apartment(const ApartmentSettings& settings, std::uint64_t seed, std::int64_t scene);

struct Building {
  Scene scene;  ///< without points
  Floors floors;
};
/// The same apartment, before it is furnished or varied.
Building apartment_building(const ApartmentSettings& settings, std::uint64_t seed,
                            std::int64_t scene);

/// The same scene's counts, without building it.
SceneSize apartment_size(const ApartmentSettings& settings, std::uint64_t seed, std::int64_t scene);

}  // namespace echofield::sim
