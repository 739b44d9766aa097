#pragma once

#include <filesystem>

#include "sim/scene/scene.hpp"

namespace echofield::io {

inline constexpr int kMaxPlanSide = 10'000;  ///< pixels
inline constexpr double kUsualCeilingM = 2.7;

struct PlanFrame {
  double metres_per_pixel = 0;
  double ceiling_m = 0;
};

/// Builds the rooms that can be walked to from `start` in a PNG whose dark pixels are walls. The
/// picture's bottom left corner is the origin, and the floor is at z = 0. Throws InputError.
sim::Mesh read_floor_plan(const std::filesystem::path& path, const PlanFrame& frame, Vec3d start);

}  // namespace echofield::io
