#pragma once

#include "io/job/job_file.hpp"
#include "sim/head/hrtf.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::workflows {

inline constexpr std::int64_t kMaxSceneResponses = 1'000'000'000;

/// A shoebox or a mesh, with the names of its points.
struct GivenScene {
  sim::Scene scene;
  io::Positions positions;
};

/// Reads the job's files, gives each surface its material and checks every point. Throws
/// InputError.
GivenScene load_given_scene(const io::JobFile& job);

/// A binaural job's head. Throws InputError.
sim::Hrtf load_hrtf(const io::JobFile& job);

}  // namespace echofield::workflows
