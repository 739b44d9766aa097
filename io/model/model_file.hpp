#pragma once

#include <filesystem>
#include <span>

#include "io/model/header.hpp"
#include "learn/heatmap/model.hpp"

namespace echofield::io {

/// docs/formats.md describes the format. See earlier_model.
void write_model(const std::filesystem::path& path, const learn::HeatmapModel& model);

/// Throws InputError unless the file is a whole heatmap model that this version understands.
learn::HeatmapModel read_model(const std::filesystem::path& path);
/// From the bytes of such a file, which messages call `name`.
learn::HeatmapModel read_model(std::span<const char> image, const std::string& name);

}  // namespace echofield::io
