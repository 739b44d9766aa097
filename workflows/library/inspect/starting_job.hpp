#pragma once

#include "workflows/library/inspect/inspection.hpp"

namespace echofield::workflows {

/// A job that runs as it is, from `folder`, with a source and receivers in the largest space. There
/// must be one. Throws InputError.
std::string starting_job(const Inspection& inspection, const std::filesystem::path& folder,
                         const std::filesystem::path& materials_file);

/// Says so if a job that was there does not read the mesh as it was inspected.
Warnings kept_job_warnings(const Inspection& inspection, const std::filesystem::path& job_file);

}  // namespace echofield::workflows
