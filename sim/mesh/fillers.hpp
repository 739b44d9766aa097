#pragma once

#include <span>
#include <vector>

#include "sim/geometry/mesh.hpp"

namespace echofield::sim {

/// The objects that are solids in the shape of a room's air, as a building model's "spaces" are:
/// they would hide the walls and shut the doorways. `objects` has each triangle's number.
std::vector<std::uint32_t> find_fillers(const Mesh& mesh, std::span<const std::uint32_t> objects);

}  // namespace echofield::sim
