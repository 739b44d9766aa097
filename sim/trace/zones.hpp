#pragma once

#include <span>

#include "sim/trace/receivers_view.hpp"
#include "sim/trace/room.hpp"

namespace echofield::sim {

/// Covers the air with zones of about a room each.
Zones make_zones(const Room& room, std::span<const Vec3d> receivers);

}  // namespace echofield::sim
