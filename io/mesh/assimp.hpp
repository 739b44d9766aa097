#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// An STL, glTF or COLLADA file, with every instance in its place. Throws InputError.
MeshFile read_with_assimp(const std::filesystem::path& path);

}  // namespace echofield::io
