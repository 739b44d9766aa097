#pragma once

#include <span>
#include <vector>

#include "sim/scene/orientation.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// The greatest speed, as a share of that of sound.
inline constexpr double kMaxMachNumber = 0.5;

/// A place on the way, at which the room is simulated.
struct Stop {
  Vec3d position;
  double sample;  ///< when it is reached, counted from the start of the sound
};

/// A source and a receiver, of which one goes from stop to stop in straight lines.
struct Motion {
  std::vector<Stop> stops;  ///< one if nothing moves
  Vec3d fixed;              ///< where the other stands
  bool receiver_moves = false;
  Orientation orientation{};  ///< of the receiver

  /// Sets the stops, so that the corners are passed at an even speed within `samples`. Every corner
  /// is a stop, and stops lie closer together where source and receiver do.
  void follow(std::span<const Vec3d> corners, double samples, const Response& response);
  /// From the stop before.
  double step_m(std::size_t stop) const {
    return norm(stops[stop].position - stops[stop - 1].position);
  }
};

double length_along(std::span<const Vec3d> corners);

}  // namespace echofield::sim
