#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/core/warnings.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::io {

/// Of sources, and of receivers, in one scene.
inline constexpr std::size_t kMaxPoints = 1'000'000;

struct Point {
  std::string name;
  Vec3d position_m;
  std::string place;  ///< where the user gave it: "positions.csv:7"
  sim::Orientation orientation{};
};

struct Positions {
  std::vector<Point> sources;
  std::vector<Point> receivers;
};

/// For a point that the user did not name: S1, S2, ... or R1, R2, ...
std::string point_name(bool source, std::size_t index);

/// Reads a table with the columns role, x, y, z and, if wanted, name, yaw, pitch and roll. Sources'
/// angles are read only if they are `directional`. Throws InputError.
Positions read_positions(const std::filesystem::path& path, bool directional, Warnings& warnings);

}  // namespace echofield::io
