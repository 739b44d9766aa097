#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// A Wavefront OBJ file's faces. Its objects hold its groups. Throws InputError.
MeshFile read_obj(const std::filesystem::path& path);

}  // namespace echofield::io
