#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// A PLY file's faces, text or binary, in its own coordinates and as one unnamed surface. Throws
/// InputError.
MeshFile read_ply(const std::filesystem::path& path);

}  // namespace echofield::io
