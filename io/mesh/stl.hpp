#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// An STL file, text or binary. Several solids become objects and surfaces. Throws InputError.
MeshFile read_stl(const std::filesystem::path& path);

}  // namespace echofield::io
