#pragma once

/// What the noise of a response's tail follows from: the seed, and all that makes its sound field
/// another one. Quantities are rounded first, so that the format of a file changes nothing.

#include "sim/core/random.hpp"
#include "sim/scene/scene.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// To a tenth of a millimetre.
ECHOFIELD_KERNEL Random stream_at(Random random, Vec3d point_m) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto steps = static_cast<std::int64_t>(floor(point_m[axis] * 1e4 + 0.2719));
    random = random.stream(static_cast<std::uint64_t>(steps));
  }
  return random;
}

/// Of the seed, the air and the sources' directivity.
std::uint64_t noise_key(const Settings& settings);
/// Of the size, and of how much there is of each material and where; not of the triangles.
std::uint64_t noise_key(const Scene& scene);

}  // namespace echofield::sim
