#pragma once

#include "io/job/job_file.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::workflows {

/// The points of the job and of its table. The job's own take the place of the table's of the same
/// role. Throws InputError.
io::Positions listed_positions(const io::JobFile& job, Warnings& warnings);

}  // namespace echofield::workflows
