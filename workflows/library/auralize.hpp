#pragma once

#include <span>
#include <vector>

#include "workflows/library/job/job.hpp"

namespace echofield::workflows {

/// Who speaks and who listens in a job's scene.
struct Performance {
  std::int64_t scene = 0, source = 0, receiver = 0;
  /// Two points or more, passed at an even speed while the sound lasts; none if nothing moves.
  std::vector<Vec3d> path;
  bool receiver_moves = false;
};

struct Auralization {
  std::vector<float> samples;  ///< channels × as many as the sound and its decay last
  Warnings warnings;           ///< about the job and its traces
};

/// Plays a dry sound, at the job's sample rate, in its room. Throws InputError.
Auralization auralize(const Job& job, const Performance& performance, std::span<const float> dry);

}  // namespace echofield::workflows
