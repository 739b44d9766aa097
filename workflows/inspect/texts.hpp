#pragma once

#include "workflows/inspect/inspection.hpp"

namespace echofield::workflows {

/// For a person to read.
std::string describe(const Inspection& inspection);

/// A job that runs as it is, from `folder`, with a source and a grid in the largest space. There
/// must be one.
std::string starting_job(const Inspection& inspection, const std::filesystem::path& folder,
                         const std::filesystem::path& materials_file);

}  // namespace echofield::workflows
