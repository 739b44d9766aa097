#pragma once

#include <filesystem>
#include <span>

#include "learn/heatmap/model.hpp"

namespace echofield::io {

/// docs/heatmaps.md describes the format.
inline constexpr int kModelFormatVersion = 1;

/// Throws InputError unless a model can be written there. It may replace another model, and no
/// other kind of file.
void check_model_destination(const std::filesystem::path& path);

void write_model(const std::filesystem::path& path, const learn::HeatmapModel& model);

/// Throws InputError unless the file is a whole heatmap model that this version understands.
learn::HeatmapModel read_model(const std::filesystem::path& path);
/// From the bytes of such a file, which messages call `name`.
learn::HeatmapModel read_model(std::span<const char> image, const std::string& name);

}  // namespace echofield::io
