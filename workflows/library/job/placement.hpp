#pragma once

#include "io/positions/positions.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/scene/scene.hpp"

/// Checks of where a user has put sources and receivers. They throw InputError.
namespace echofield::workflows {

/// Their positions, if all are in the air. `box` is the mesh's bounds.
std::vector<Vec3d> placed(std::string_view role, const std::vector<io::Point>& points,
                          const sim::Spaces& spaces, const Bounds& box);

/// Outdoors is air if points stand there. But one that is shut off from every point of the other
/// role is more likely to have missed the room, so it is left outside.
sim::Spaces air_of(const sim::Geometry& geometry, const sim::Scene& scene,
                   const io::Positions& positions, bool has_grid);

/// Whether each point is shut off from every source.
std::vector<bool> shut_off(std::span<const Vec3d> points, const sim::Geometry& geometry,
                           const sim::Spaces& spaces, const sim::Scene& scene);
void warn_of_shut_off(const io::Positions& positions, const sim::Geometry& geometry,
                      const sim::Spaces& spaces, const sim::Scene& scene, Warnings& warnings);

void check_separation(const io::Positions& positions, const sim::Scene& scene);

}  // namespace echofield::workflows
