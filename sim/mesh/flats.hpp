#pragma once

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// Cuts each finely divided flat part of a welded mesh anew, into as few triangles as its outline
/// needs. A part whose area would change is left as it is.
void merge_flats(Mesh& mesh);

}  // namespace echofield::sim
