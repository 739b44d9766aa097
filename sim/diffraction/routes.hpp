#pragma once

#include <vector>

#include "sim/diffraction/wedge.hpp"
#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

/// Points along a room's wedges, joined where sound can go from one to the other and bend at both.
class WedgeGraph {
 public:
  WedgeGraph() = default;
  /// The hierarchy is the host's, and must outlive the graph.
  WedgeGraph(std::vector<Wedge> wedges, BvhView bvh);

  const std::vector<Wedge>& wedges() const { return wedges_; }
  /// The different routes among the shortest to each point, those with the fewest bends first.
  std::vector<Route> routes_from(Vec3f source) const;

 private:
  struct Stop {
    int wedge;
    float along_m;
    Vec3f point;
    std::vector<int> neighbours{};
  };

  std::vector<Wedge> wedges_;
  BvhView bvh_{};
  std::vector<Stop> stops_;
};

}  // namespace echofield::sim
