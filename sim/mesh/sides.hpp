#pragma once

#include <vector>

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// Which triangles of a welded mesh meet. Side 3t + i runs from corner i of triangle t to the next.
class Sides {
 public:
  explicit Sides(const Mesh& mesh);

  std::uint32_t count() const { return static_cast<std::uint32_t>(next_.size()); }
  std::uint32_t from(std::uint32_t side) const {
    return mesh_.triangles[side / 3].vertices[side % 3];
  }
  std::uint32_t to(std::uint32_t side) const {
    return mesh_.triangles[side / 3].vertices[(side + 1) % 3];
  }
  /// Goes round all the sides that join the same two vertices.
  std::uint32_t next(std::uint32_t side) const { return next_[side]; }

 private:
  const Mesh& mesh_;
  std::vector<std::uint32_t> next_;
};

/// Two vertices that a side joins.
using Link = std::pair<std::uint32_t, std::uint32_t>;
/// Vertices in order; the last is joined to the first.
using Loop = std::vector<std::uint32_t>;

/// The loops that links form, none of which meets itself. Links are followed from first to second;
/// a link that is given both ways is followed one way only.
std::vector<Loop> loops_of(std::vector<Link> links);

}  // namespace echofield::sim
