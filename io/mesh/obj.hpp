#pragma once

#include <filesystem>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

/// A Wavefront OBJ file's faces. Its objects hold its groups. Throws InputError.
MeshFile read_obj(const std::filesystem::path& path);

/// The units that SketchUp notes in a comment at the top, as a job names them; empty if none.
std::string noted_obj_units(const std::filesystem::path& path);

/// Surfaces become `usemtl` names.
void write_obj(const std::filesystem::path& path, const sim::Mesh& mesh);

}  // namespace echofield::io
