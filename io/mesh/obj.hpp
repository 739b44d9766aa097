#pragma once

#include <filesystem>

#include "sim/scene/scene.hpp"

namespace echofield::io {

/// A Wavefront OBJ file's faces, in its own coordinates. Throws InputError.
sim::Mesh read_obj(const std::filesystem::path& path);

}  // namespace echofield::io
