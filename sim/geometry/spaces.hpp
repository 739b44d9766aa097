#pragma once

#include <optional>
#include <vector>

#include "sim/geometry/lattice.hpp"

namespace echofield::sim {

enum class Placement { inside, on_surface, outside };

/// The air of a mesh: not what lies outside it, nor within its walls and furniture. It falls into
/// spaces between which sound finds no opening. Winding means nothing, and the mesh may be open.
class Spaces {
 public:
  /// A few milliseconds for a flat. The geometry must outlive it.
  explicit Spaces(const Geometry& geometry);

  int count() const { return count_; }
  /// The number of a point's space, if it is in one.
  std::optional<int> at(Vec3d point) const;
  Placement place(Vec3d point) const;

 private:
  static constexpr int kOutside = -1, kSolid = -2;

  void join_spaces(const Lattice& lattice);

  const Geometry& geometry_;
  std::optional<Lattice> lattice_;  ///< none in a bare box, which is all air
  std::vector<int> labels_;         ///< by point of the lattice
  int count_ = 0;
};

}  // namespace echofield::sim
