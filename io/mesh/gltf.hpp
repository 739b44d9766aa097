#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// A glTF 2 or GLB file's scene, with every instance in its place. Throws InputError.
MeshFile read_gltf(const std::filesystem::path& path);

}  // namespace echofield::io
