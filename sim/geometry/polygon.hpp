#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

using CornerTriple = std::array<std::uint32_t, 3>;

/// Cuts a polygon into triangles of its corners, leaving out those with no area. It may be concave,
/// not quite flat, or have holes joined to its rim by slits. Nothing if its edges cross so that it
/// has no inside.
std::optional<std::vector<CornerTriple>> triangulate(std::span<const Vec3d> corners);

}  // namespace echofield::sim
