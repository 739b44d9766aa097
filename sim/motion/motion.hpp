#pragma once

#include <span>
#include <vector>

#include "sim/scene/orientation.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// The greatest speed, as a share of that of sound.
inline constexpr double kMaxMachNumber = 0.5;

struct Pose {
  Vec3d position;
  Orientation orientation{};

  bool operator==(const Pose&) const = default;
};

/// Poses at rising times. Between them the position and each angle change evenly, and outside them
/// nothing does.
struct Trajectory {
  struct Key {
    double time_s;
    Pose pose;
  };
  std::vector<Key> keys;  ///< at least one

  /// Passes the corners at an even speed.
  static Trajectory through(std::span<const Vec3d> corners, double seconds,
                            const Orientation& orientation);
  Pose at(double time_s) const;
  bool is_still() const;
};

/// A moment at which the room is simulated.
struct Stop {
  Pose source, receiver;
  double sample;  ///< counted from the start of the sound
};

/// A source and a receiver that go from stop to stop in straight lines.
struct Motion {
  std::vector<Stop> stops;  ///< one if nothing moves
  /// Whether a stop's time is when the receiver hears, and its source is where that sound left it.
  /// Otherwise the receiver is still, and the time is when the source emits.
  bool by_arrival = false;

  /// For a sound of so many samples. Every key is a stop, and stops lie closer together where
  /// source and receiver do. If both move, the last is when the end of the sound is heard.
  Motion(const Trajectory& source, const Trajectory& receiver, std::int64_t samples,
         const Response& response);

  // From the stop before.
  double source_step_m(std::size_t stop) const {
    return norm(stops[stop].source.position - stops[stop - 1].source.position);
  }
  double receiver_step_m(std::size_t stop) const {
    return norm(stops[stop].receiver.position - stops[stop - 1].receiver.position);
  }
  double step_m(std::size_t stop) const { return source_step_m(stop) + receiver_step_m(stop); }
};

/// The most that either turns between two stops, summed over its angles.
double turn_deg(const Stop& from, const Stop& to);

}  // namespace echofield::sim
