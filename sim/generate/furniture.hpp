#pragma once

#include <vector>

#include "sim/core/random.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::sim {

inline constexpr double kMostFurniture = 0.5;

/// The air of a building whose walls lie along the axes.
struct Floors {
  std::vector<Bounds> rooms;
  std::vector<Bounds> passages{};  ///< before and in doors, where no furniture stands
};

/// Adds tables, sofas, beds and shelves until they cover about `share` of each room's floor, or no
/// more fit. They keep clear of the scene's points, and of `array_radius_m` round its receivers.
void furnish(Scene& scene, const Floors& floors, double share, double array_radius_m,
             Random random);

}  // namespace echofield::sim
