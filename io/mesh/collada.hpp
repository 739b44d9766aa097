#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// A COLLADA file's scene, with every instance in its place, in the unit and axes of the whole
/// file. Throws InputError.
MeshFile read_collada(const std::filesystem::path& path);

}  // namespace echofield::io
