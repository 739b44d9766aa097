#pragma once

#include "io/job/job_file.hpp"

namespace echofield::workflows {

/// The job's response, with the head or the array's body that it needs. The last few bodies are
/// kept, so a file is read again only when it has changed. Throws InputError.
sim::Response response_of(const io::JobFile& job);

/// A pattern's, or that of the job's SOFA file; null if sources are omnidirectional. Throws
/// InputError.
std::shared_ptr<const sim::Directivity> directivity_of(const io::JobFile& job);

/// How far the receiver reaches from its centre. For a measured body it is a head's.
double radius_m(const sim::Response& response);

}  // namespace echofield::workflows
