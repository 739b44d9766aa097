#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "io/staging/staged_file.hpp"
#include "learn/heatmap/heatmap.hpp"
#include "sim/analysis/beam.hpp"

namespace echofield::io {

/// docs/formats.md describes the format.
inline constexpr int kMapsFormatVersion = 1;

/// What `write_maps` may replace.
Replaces earlier_maps();

void write_maps(const std::filesystem::path& path, const learn::Heatmap& heatmap,
                const learn::FloorMap& map, Vec3d source, std::span<const Vec3d> receivers,
                std::optional<sim::Beam> beam);

}  // namespace echofield::io
