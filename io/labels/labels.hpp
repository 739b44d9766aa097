#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "learn/localizer/estimate.hpp"
#include "sim/core/vec3.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::io {

inline constexpr const char* kLabelsName = "labels.csv";
inline constexpr std::size_t kMaxLabels = 1'000'000;

struct LabelledSound {
  std::filesystem::path file;
  learn::Coordinates position;  ///< the azimuth is known, and within ±180°
  /// In the room, if the table is one that `export --to wav` wrote.
  std::optional<Vec3d> source{}, receiver{};
};

/// Reads a table with the columns file and azimuth_deg and, if wanted, elevation_deg and
/// distance_m. Its files lie relative to it, and exist. Throws InputError.
std::vector<LabelledSound> read_labels(const std::filesystem::path& path, Warnings& warnings);

}  // namespace echofield::io
