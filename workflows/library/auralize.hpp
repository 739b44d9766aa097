#pragma once

#include <span>
#include <vector>

#include "sim/geometry/spaces.hpp"
#include "sim/motion/motion.hpp"
#include "workflows/library/echofield.hpp"
#include "workflows/library/simulate/in_memory.hpp"

namespace echofield::workflows {

/// Who speaks and who listens.
struct Performance {
  sim::Trajectory source, receiver;

  /// Throws InputError unless the times rise, and both keep to the air, apart, and below half the
  /// speed of sound.
  void check(const sim::Geometry& geometry, const sim::Spaces& spaces,
             const sim::Response& response) const;
};

/// Plays a dry sound, at the response's sample rate, among the surfaces of a scene. `room` is their
/// set-up, or null. The result lasts until the sound has decayed. Throws InputError.
Heard auralize(const sim::Settings& settings, const sim::Scene& surfaces,
               std::shared_ptr<sim::Room> room, const Performance& performance,
               std::span<const float> dry);

}  // namespace echofield::workflows
