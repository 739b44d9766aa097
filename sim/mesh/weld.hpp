#pragma once

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// Makes one of vertices within two millionths of the mesh's size, which covers the rounding of
/// single precision, and drops the triangles that have no area then. Returns how many.
std::size_t weld(Mesh& mesh);

/// Keeps one of triangles with the same corners, and returns how many it dropped. Where they are of
/// different surfaces, as the two sides of a SketchUp face are, that which faces the room stays;
/// and if both sides face the air, one for each.
std::size_t drop_doubles(Mesh& mesh);

/// Drops the vertices and surfaces that no triangle has.
void drop_unused(Mesh& mesh);

}  // namespace echofield::sim
