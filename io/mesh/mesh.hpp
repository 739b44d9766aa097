#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sim/scene/scene.hpp"

namespace echofield::io {

inline constexpr std::size_t kMaxTriangles = 20'000'000;
inline constexpr std::size_t kMaxFaceCorners = 2000;

/// How a file's coordinates become metres with z up.
struct MeshFrame {
  std::string units = "m";  ///< m, cm, mm, in or ft
  std::string up = "z";     ///< z, or y: (x, y, z) becomes (x, -z, y)
};

/// Throws InputError, with the cause alone, unless the frame's words are known.
void check_frame(const MeshFrame& frame);

/// Reads a Wavefront OBJ file; its surfaces are the `usemtl` names. Throws InputError, also for a
/// room whose size is outside the limits of sim/settings.hpp.
sim::Mesh read_mesh(const std::filesystem::path& path, const MeshFrame& frame = {});

}  // namespace echofield::io
