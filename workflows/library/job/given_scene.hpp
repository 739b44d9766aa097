#pragma once

#include "io/job/job_file.hpp"
#include "sim/core/warnings.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::workflows {

inline constexpr std::int64_t kMaxSceneResponses = 1'000'000'000;

/// A shoebox or a mesh, with the names of its points.
struct GivenScene {
  sim::Scene scene;
  io::Positions positions;
  Warnings warnings;
};

/// Reads the job's files, gives each surface its material and checks every point. Throws
/// InputError.
GivenScene load_given_scene(const io::JobFile& job);

/// The job's mesh or shoebox. A wall of a shoebox that the job names is a surface of its own.
sim::Mesh given_mesh(const io::JobFile& job);

}  // namespace echofield::workflows
