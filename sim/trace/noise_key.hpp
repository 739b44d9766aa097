#pragma once

/// What the noise of a response's tail follows from: the seed, and all that makes its sound field
/// another one. Quantities are rounded first, so that the format of a file changes nothing.

#include "sim/core/random.hpp"
#include "sim/scene/scene.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// Of the seed, the air and the sources' directivity.
std::uint64_t noise_key(const Settings& settings);
/// Of the size, and of how much there is of each material and where; not of the triangles.
std::uint64_t noise_key(const Scene& scene);

}  // namespace echofield::sim
