#pragma once

#include "sim/geometry/spaces.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::workflows {

/// Gives a scene sources and receivers that stand for its whole air, and follow from its shape
/// alone. The sources are in its largest space. Throws InputError if it has no air.
void place_probes(sim::Scene& scene, const sim::Geometry& geometry, const sim::Spaces& spaces);

}  // namespace echofield::workflows
