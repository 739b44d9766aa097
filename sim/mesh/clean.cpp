#include "sim/mesh/clean.hpp"

#include "sim/mesh/flats.hpp"
#include "sim/mesh/weld.hpp"

namespace echofield::sim {

Cleaning clean(Mesh& mesh, double largest_hole_m2) {
  Cleaning cleaning{mesh.triangles.size()};
  cleaning.degenerate = weld(mesh);
  cleaning.doubled = drop_doubles(mesh);
  const std::size_t before = mesh.triangles.size();
  merge_flats(mesh);
  cleaning.merged = before - mesh.triangles.size();
  if (largest_hole_m2 > 0) cleaning.patches = close_holes(mesh, largest_hole_m2);
  drop_unused(mesh);
  return cleaning;
}

}  // namespace echofield::sim
