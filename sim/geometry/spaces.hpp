#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/geometry/lattice.hpp"

namespace echofield::sim {

enum class Placement { inside, on_surface, outside };

/// The air of a mesh: not what lies outside it, nor within its walls and furniture. It falls into
/// spaces between which sound finds no opening. Winding means nothing, and the mesh may be open.
///
/// The open air above the mesh's ground is a space too, if the mesh has no closed room, as a street
/// has none, or if one of the scene's points stands there.
class Spaces {
 public:
  /// A few milliseconds for a flat. The geometry must outlive it.
  explicit Spaces(const Geometry& geometry, std::span<const Vec3d> points = {});

  int count() const { return count_; }
  /// The number of a point's space, if it is in one.
  std::optional<int> at(Vec3d point) const;
  Placement place(Vec3d point) const;
  /// The number of the open air, and of the rooms that open on to it.
  std::optional<int> outdoors() const { return outdoors_; }
  /// The mesh's bounds, with room to stand in if it is outdoors.
  Bounds bounds() const;

 private:
  static constexpr int kOutside = -1, kSolid = -2;

  int label_at(Vec3d point) const;
  double height_above_ground_m(Vec3d point) const;
  void join_spaces(const Lattice& lattice);

  const Geometry& geometry_;
  std::optional<Lattice> lattice_;  ///< none in a bare box, which is all air, or in a flat mesh
  std::vector<int> labels_;         ///< by point of the lattice
  int count_ = 0;
  std::optional<int> outdoors_;
  bool has_ground_ = true;  ///< a lone screen has none, and air all round
};

}  // namespace echofield::sim
