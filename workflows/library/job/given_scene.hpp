#pragma once

#include "io/job/job_file.hpp"
#include "sim/core/warnings.hpp"
#include "sim/head/hrtf.hpp"
#include "sim/scene/scene.hpp"
#include "sim/source/directivity.hpp"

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

/// From the job's SOFA file. Throws InputError.
sim::Directivity load_directivity(const io::JobFile& job, const std::filesystem::path& path);

/// A binaural job's head. Throws InputError.
sim::Hrtf load_hrtf(const io::JobFile& job);

}  // namespace echofield::workflows
