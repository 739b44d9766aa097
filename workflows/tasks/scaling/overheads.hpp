#pragma once

#include <filesystem>

#include "workflows/tasks/scaling/projection.hpp"

namespace echofield::workflows {

/// Since this process was started, to a hundredth of a second.
double process_age_s();

/// All but `start_s`, from writing so many scenes of the recipe `mras` into `scratch` on this rank.
Overheads measure_overheads(std::int64_t scenes, const std::filesystem::path& scratch);

}  // namespace echofield::workflows
