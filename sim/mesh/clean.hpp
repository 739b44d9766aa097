#pragma once

#include "sim/mesh/holes.hpp"

namespace echofield::sim {

/// Smaller than an open window.
inline constexpr double kUsualLargestHoleM2 = 0.2;

struct Cleaning {
  std::size_t triangles = 0;                            ///< before it
  std::size_t degenerate = 0, doubled = 0, merged = 0;  ///< triangles that went for each reason
  Patches patches{};
};

/// Makes an exported mesh, in metres, fit for tracing. It may end with no triangle. With a
/// `largest_hole_m2` of 0 nothing is closed.
Cleaning clean(Mesh& mesh, double largest_hole_m2);

}  // namespace echofield::sim
