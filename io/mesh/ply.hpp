#pragma once

#include <filesystem>

#include "sim/scene/scene.hpp"

namespace echofield::io {

/// A PLY file's faces, text or binary, in its own coordinates and as one unnamed surface. Throws
/// InputError.
sim::Mesh read_ply(const std::filesystem::path& path);

}  // namespace echofield::io
