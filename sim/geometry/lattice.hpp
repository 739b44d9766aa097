#pragma once

#include <array>
#include <optional>
#include <vector>

#include "sim/geometry/geometry.hpp"

namespace echofield::sim {

/// Points about a quarter of a metre apart that fill a mesh's bounds, and the surfaces between
/// neighbours.
class Lattice {
 public:
  /// The geometry must outlive it.
  explicit Lattice(const Geometry& geometry);

  /// Neighbours along one axis with no surface between them.
  struct Run {
    int axis, first, last, step;
    bool open_before, open_after;  ///< no surface lies that way at all
    bool sheet_after;              ///< exactly one lies between it and the next run
  };

  int size() const { return counts_[0] * counts_[1] * counts_[2]; }
  const std::vector<Run>& runs() const { return runs_; }
  Vec3d point(int index) const;
  /// The nearest of the eight points round this one that it can see.
  std::optional<int> seen_from(Vec3d from) const;

 private:
  void add_runs(int first, int axis, int step);

  const Geometry& geometry_;
  std::array<int, 3> counts_{};
  Vec3d origin_, spacing_m_;
  std::vector<Run> runs_;
};

}  // namespace echofield::sim
