#pragma once

#include <optional>

#include "sim/head/body.hpp"
#include "sim/motion/recording.hpp"
#include "sim/motion/tracks.hpp"
#include "sim/signal/convolver.hpp"

namespace echofield::sim {

/// How a receiver takes up an exact path, with the delay kept apart from the rest so that it can
/// glide. Each ear and each capsule is a point with a delay of its own; ambisonic channels share
/// one.
class Pickup {
 public:
  /// To one point.
  struct Way {
    double length_m;
    double extra_samples = 0;  ///< that an ear's impulse response starts later
    float gain = 1;
  };

  Pickup(const Response& response, Recording& recording);

  int points() const;
  Way way(const TrackedPath& path, int point) const;
  /// Records a path's sound, which has come the way to the point. Call `flush` after the last.
  void record(const TrackedPath& path, int point, const Excerpt& sound);
  void flush();

 private:
  /// Sounds wait to be convolved with the head several at a time.
  struct AtEar {
    int ear;
    Excerpt sound;
    std::vector<float> response;
  };

  const Response& response_;
  Recording& recording_;
  std::optional<Body> head_;
  std::vector<AtEar> waiting_;
  Convolver convolve_;
};

}  // namespace echofield::sim
