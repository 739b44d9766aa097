#pragma once

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// Whether the mesh has a rim: a stretch of edge that only one triangle touches. Neither winding
/// nor welding matters, and corners may lie on other triangles' edges.
bool has_opening(const Mesh& mesh);

}  // namespace echofield::sim
