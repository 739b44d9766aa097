#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/geometry/geometry.hpp"
#include "sim/trace/room_view.hpp"

namespace echofield::sim {

/// A mesh's triangles, merged into planes so that a reflection on a shared edge counts once.
struct Mirrors {
  std::vector<Facet> facets;   ///< one for each triangle
  std::vector<Mirror> planes;  ///< the largest, at most kMaxMirrors
  std::optional<Shoebox> shoebox;
};

Mirrors find_mirrors(const Mesh& mesh, const Geometry& geometry);

}  // namespace echofield::sim
