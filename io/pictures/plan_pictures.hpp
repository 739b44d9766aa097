#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "learn/heatmap/heatmap.hpp"

namespace echofield::io {

/// What is drawn of a scene.
struct Plan {
  const learn::FloorMap& map;
  std::vector<learn::WallSegment> walls;
  std::vector<Vec3d> sources;
  std::vector<Vec3d> references{};  ///< receivers whose responses a model was given
  std::vector<Vec3d> receivers{};
};

/// Walls and points. Sources carry their numbers.
void draw_plan(const std::filesystem::path& path, const std::string& title, const Plan& plan);

struct NamedHeatmap {
  std::string name;
  const learn::Heatmap& heatmap;
};

/// The four parameters in one band. A parameter's heatmaps stand side by side on one colour scale.
void draw_heatmaps(const std::filesystem::path& path, const std::string& title, const Plan& plan,
                   std::span<const NamedHeatmap> heatmaps, int band);

}  // namespace echofield::io
