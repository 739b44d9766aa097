#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::io {

/// What a mesh tells of which axis is up. Axes are 'x', 'y' and 'z', and 0 is "no telling".
class UpEvidence {
 public:
  /// One pass over the triangles, in any units.
  explicit UpEvidence(const sim::Mesh& mesh);

  /// The axis that the surfaces called floor or ceiling face.
  char named_up() const { return named_up_; }
  const std::vector<std::string>& level_surfaces() const { return level_surfaces_; }
  /// Whether those face z, and all of the floor lies above all of the ceiling.
  bool is_upside_down() const { return named_up_ == 'z' && floor_.low.z > ceiling_.high.z; }

  /// By the names, or by a shape that leaves no doubt. `metres` is the length of the mesh's unit.
  char plain_up(double metres) const;
  /// The likelier of 'y' and 'z'.
  char likely_up(double metres) const;

 private:
  double score(int axis, double metres) const;
  /// The area of a floor and a ceiling across this axis, even if one of them is missing.
  double level_area(int axis) const { return 2 * max(facing_[axis][0], facing_[axis][1]); }
  double cross_section(int axis) const;
  bool starts_at_zero(int axis, double metres) const;

  Bounds box_, floor_, ceiling_;
  /// By axis, the area that faces it in the lower half and in the upper half of the box.
  std::array<std::array<double, 2>, 3> facing_{};
  std::vector<std::string> level_surfaces_;
  char named_up_ = 0;
};

}  // namespace echofield::io
