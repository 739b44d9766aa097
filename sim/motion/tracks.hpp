#pragma once

#include <vector>

#include "sim/core/pack_math.hpp"
#include "sim/echogram/echograms.hpp"
#include "sim/motion/motion.hpp"

namespace echofield::sim {

/// An exact path at one stop.
struct TrackedPath {
  static constexpr int kNone = -1;

  Bands amplitude;
  Vec3d from;  ///< a unit vector in the receiver's own axes
  double length_m;
  int reflections;
  Vec3d offset_m;                     ///< to its image, in the room's axes
  int before = kNone, after = kNone;  ///< the same path among those of the neighbouring stops

  /// Where its sound seems to come from.
  Vec3d image() const { return from * length_m; }
};

/// The paths of each stop's echogram that arrive within the response, and which of them are the
/// same from one stop to the next.
std::vector<std::vector<TrackedPath>> track_paths(const Motion& motion, const Echograms& echograms,
                                                  const Response& response);

}  // namespace echofield::sim
