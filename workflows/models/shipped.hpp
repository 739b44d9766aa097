#pragma once

#include <span>
#include <string>

/// The model files that are built into the program.
namespace echofield::workflows {

/// Names the shipped model of a task.
inline constexpr const char* kShippedModel = "default";

/// Whether what the user typed is this name of a shipped model. A file of that name comes first.
bool names_shipped(const std::string& typed, const char* name);

std::span<const char> shipped_heatmaps();
std::span<const char> shipped_localizer();
std::span<const char> shipped_paper_localizers();

}  // namespace echofield::workflows
