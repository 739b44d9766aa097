#pragma once

/// What a room's own shape and names tell of its up axis and its units.

#include <filesystem>
#include <string>
#include <vector>

#include "io/mesh/mesh.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::io {

/// One way to read a file, and the room's size in metres, with the height last, that it gives.
struct FrameGuess {
  MeshFrame frame;
  Vec3d size_m;
};

/// For a mesh as its file has it, the likeliest frame and then those with other plausible units.
/// What `given` has is kept. What the file states is left empty, but for an up axis that is plainly
/// wrong.
std::vector<FrameGuess> guess_frames(const MeshFile& file, const std::filesystem::path& path,
                                     const MeshFrame& given);

/// Says where a mesh from `read_mesh` plainly lies on its side or is in other units. `given` is
/// what the user asked for: of that, only the names of the surfaces can cast doubt.
Warnings frame_warnings(const sim::Mesh& mesh, const std::filesystem::path& path,
                        const MeshFrame& given);

/// "7.00 × 6.00 × 2.70 m"
std::string size_text(Vec3d size_m);

}  // namespace echofield::io
