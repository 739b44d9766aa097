#pragma once

#include <optional>

#include "sim/generate/apartment.hpp"

namespace echofield::sim {

/// Random rooms for training, each with one receiver and a few sources round it.
struct RoomSettings {
  std::int64_t scenes = 1000;
  std::optional<ApartmentSettings> apartments{};  ///< none: boxes
  Range length_m{4, 9}, width_m{4, 8}, height_m{2.6, 3.8};
  /// With it, all surfaces but the furniture start alike. Without, they are built-in materials.
  std::optional<Range> t30_s{};
  Range scattering{0.2, 0.6};
  double furniture = 0;

  double margin_m = 0.5;  ///< from the walls
  double array_radius_m = 0;
  Range receiver_height_m{1, 1.8};
  Range yaw_deg{-180, 180}, pitch_deg{0, 0}, roll_deg{0, 0};
  Range sources{1, 1};
  Range distance_m{0.5, 3}, azimuth_deg{-180, 180}, source_height_m{1.2, 1.9};
  /// Further sources, which come last and may be anywhere.
  Range noise_sources{0, 0};
};

struct DrawnRoom {
  Scene scene;
  std::int64_t talkers;
  std::optional<double> t30_s;  ///< to which its materials are still to be fitted
};

/// Each `draw` gives another room for as many sources. Throws InputError if no room can hold them.
DrawnRoom draw_room(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene, int draw);
std::int64_t talker_count(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene);
SceneSize room_size(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene);

}  // namespace echofield::sim
