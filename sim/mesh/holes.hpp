#pragma once

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

struct Patches {
  std::size_t count = 0;
  double area_m2 = 0;
};

/// Closes the holes of a welded mesh up to `largest_m2`, and the cracks up to 3 cm wide between
/// faces that fall short of each other, with the surface beside them. A gap with a room on both
/// sides, such as a vent in a partition, stays, as does the mouth of a duct.
Patches close_holes(Mesh& mesh, double largest_m2);

}  // namespace echofield::sim
