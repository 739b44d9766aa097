#pragma once

#include "io/job/job_file.hpp"

namespace echofield::workflows {

/// Scales the absorption of the scene's materials, octave by octave, until its traced T30 is what
/// the job's [fit] asks for. Throws InputError, with the range that the room can have, if it cannot
/// be.
std::vector<sim::Material> fit_materials(const io::JobFile& job, const io::Fit& fit,
                                         const sim::Scene& scene);

}  // namespace echofield::workflows
