#pragma once

#include <filesystem>
#include <string>

#include "sim/scene/survey.hpp"

namespace echofield::io {

/// A plan and two sections through the largest space, with the air shaded. Its leaks are marked at
/// any depth, and other spaces' near the cut.
void draw_room(const std::filesystem::path& path, const std::string& title, const sim::Mesh& mesh,
               const sim::Survey& survey);

}  // namespace echofield::io
