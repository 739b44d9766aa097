#pragma once

#include <span>
#include <vector>

#include "sim/trace/receivers_view.hpp"
#include "sim/trace/room.hpp"

namespace echofield::sim {

/// Late sound is smooth in space. In a dense grid it is therefore collected at some of the
/// receivers only, and each receiver takes a mean of those around it. That costs less, and has less
/// noise.
struct LateVolumes {
  std::vector<std::int32_t> chosen;  ///< among the points; none if they are too sparse to gain
  std::vector<Blend> blends;         ///< by point; of places in `chosen`
};

/// `volumes_m3` are those in which the points collect rays.
LateVolumes share_late_volumes(const Room& room, std::span<const Vec3d> points,
                               std::span<const double> volumes_m3);

}  // namespace echofield::sim
