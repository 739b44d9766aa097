#pragma once

#include <span>
#include <vector>

#include "sim/geometry/bvh_view.hpp"
#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

struct Bvh {
  std::vector<BvhNode> nodes;
  std::vector<BvhLeaf> leaves;

  BvhView view() const { return {nodes.data(), leaves.data()}; }
};

/// Builds by the surface-area heuristic. Each triangle grows by `slack_m` on every side, so that
/// rounding opens no crack between neighbours. Triangles without area are left out.
Bvh build_bvh(std::span<const Corners> triangles, double slack_m);

}  // namespace echofield::sim
