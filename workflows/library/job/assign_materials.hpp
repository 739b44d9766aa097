#pragma once

#include "io/job/job_file.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::workflows {

/// One for each of the mesh's surfaces, from the job and its table. Throws InputError.
std::vector<sim::Material> assign_materials(const io::JobFile& job, const sim::Mesh& mesh,
                                            Warnings& warnings);

}  // namespace echofield::workflows
