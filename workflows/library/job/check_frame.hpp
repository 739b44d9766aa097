#pragma once

#include "io/job/job_file.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::workflows {

/// Catches a mesh whose units or up axis are plainly not the job's. Throws InputError.
void check_frame(const io::JobFile& job, const sim::Mesh& mesh, const io::Positions& positions,
                 Warnings& warnings);

}  // namespace echofield::workflows
