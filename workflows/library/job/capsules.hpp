#pragma once

#include "sim/geometry/geometry.hpp"
#include "sim/scene/scene.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::workflows {

/// An array's capsules share the paths of its centre, so no surface may lie between it and them.
/// Throws InputError, whose message begins with `place`.
void check_capsules(const sim::Geometry& geometry, const sim::Response& response, Vec3d receiver,
                    const sim::Orientation& orientation, const std::string& place);

/// The same for every receiver of a scene, whose capsules must also keep clear of its sources.
void check_capsules(const sim::Geometry& geometry, const sim::Scene& scene,
                    const sim::Response& response, const std::string& place);

}  // namespace echofield::workflows
