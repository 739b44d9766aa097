#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "sim/scene/survey.hpp"

namespace echofield::io {

/// The number of the space that holds a point; nothing if it is not in the air.
using SpaceAt = std::function<std::optional<int>(Vec3d)>;

/// A plan and two sections through the largest space, with the air shaded. Its leaks are marked at
/// any depth, and other spaces' near the cut. The cuts go through the scene's first source, or
/// through the survey's spot if it has no points; all its points are marked.
void draw_room(const std::filesystem::path& path, const std::string& title, const sim::Scene& scene,
               const sim::Survey& survey, const SpaceAt& space_at);

}  // namespace echofield::io
