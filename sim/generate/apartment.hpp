#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/scene/grid.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::sim {

/// Apartments lie within this square from the origin.
inline constexpr double kApartmentExtentM = 20;

/// Values are drawn uniformly between the ends.
struct Range {
  double low = 0;
  double high = 0;
};

/// Rooms in a row; a rectangle divided into rooms; or the two in turn.
enum class Pattern { line, grid, both };

/// The apartments of Falcon-Perez et al. (2025), "Scene-wide acoustic parameter estimation", 3.2.
struct ApartmentSettings {
  std::int64_t scenes = 1000;
  std::int64_t material_sets = 5;  ///< consecutive scenes that share a geometry
  Pattern pattern = Pattern::both;
  Range room_size_m{2.6, 5.4};
  Range height_m{2.4, 3.6};
  double wall_thickness_m = 0.1;
  double min_door_width_m = 0.9;
  double door_height_m = 2.1;
  Range scattering{0.1, 0.5};
  std::int64_t sources_per_room = 3;
  std::optional<std::int64_t> max_sources;  ///< in a scene; they are spread over its rooms
  Grid receivers;
};

struct SceneSize {
  std::int64_t sources = 0;
  std::int64_t receivers = 0;
};

/// Which geometry a scene has.
inline std::int64_t apartment_geometry(const ApartmentSettings& settings, std::int64_t scene) {
  return scene / settings.material_sets;
}

/// Follows from the seed and the scene's number, whatever the number of scenes.
Scene generate_apartment(const ApartmentSettings& settings, std::uint64_t seed, std::int64_t scene);

/// The same scene's counts, without building it.
SceneSize apartment_size(const ApartmentSettings& settings, std::uint64_t seed, std::int64_t scene);

}  // namespace echofield::sim
