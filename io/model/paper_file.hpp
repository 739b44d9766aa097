#pragma once

#include <filesystem>

#include "learn/paper/task.hpp"

/// Models of `--preset paper`. docs/paper.md describes the format.
namespace echofield::io {

/// Whether the file says that it is one. It may yet be damaged.
bool is_paper_model(const std::filesystem::path& path);

/// See earlier_model.
void write_paper_model(const std::filesystem::path& path, const learn::paper::Model& model);

/// Throws InputError unless the file is a whole one that this version understands.
learn::paper::Model read_paper_model(const std::filesystem::path& path);

}  // namespace echofield::io
