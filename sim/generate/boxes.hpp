#pragma once

#include <cstdint>

#include "sim/generate/apartment.hpp"

namespace echofield::sim {

/// Shoebox rooms with one head in each, after "VAST: The Virtual Acoustic Space Traveler Dataset".
struct BoxSettings {
  enum class Kind {
    vast,       ///< the paper's training set: a scene for each room and receiver
    vast_test,  ///< its test sets: one source, anywhere
    boxes,      ///< random rooms, with sources in a sector of the head
  };

  Kind kind = Kind::boxes;
  std::int64_t scenes = 1000;

  // For vast_test.
  bool random_rooms = false;  ///< or the 16 of the training set, in turn
  bool random_yaw = false;

  // For boxes.
  double variety = 0.5;  ///< the share of scenes that are unlike those of the paper's test set 4
  double furniture = 0;  ///< the share of the floor that it covers
  std::int64_t sources = 24;
  Range azimuth_deg{-90, 90};
  Range elevation_deg{-45, 45};
  Range distance_m{0.8, 3.3};
};

/// The anechoic room, and then 16 rooms with nine receivers each.
inline constexpr std::int64_t kVastScenes = 1 + 16 * 9;
/// In a room of the paper's, no source is farther from a head.
inline constexpr double kFarthestBoxSourceM = 8;

/// Throws InputError if no room can hold sources in the sector.
Scene generate_box(const BoxSettings& settings, std::uint64_t seed, std::int64_t scene);
SceneSize box_size(const BoxSettings& settings, std::uint64_t seed, std::int64_t scene);
/// The room's number in the paper's Table 1, or for random rooms the scene's own.
std::int64_t box_room(const BoxSettings& settings, std::int64_t scene);

}  // namespace echofield::sim
