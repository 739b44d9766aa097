#pragma once

#include <cstdint>
#include <vector>

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// A floor plan in square cells, from the origin: row 0 is at the lowest y.
struct RasterPlan {
  int rows = 0;
  int columns = 0;
  double cell_m = 0;
  std::vector<std::uint8_t> walls;  ///< by row, then column
};

/// A closed mesh round the air that is joined to `start`, with a shoebox's surfaces. Marks under
/// half a metre that touch no wall, such as letters, are left out. Throws InputError, with the
/// cause alone, if `start` is in no closed room.
Mesh raise_plan(const RasterPlan& plan, Vec3d start, double ceiling_m);

}  // namespace echofield::sim
