#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// Reads the section [response], after [air].
void read_response_keys(Reader& reader, JobFile& job);

}  // namespace echofield::io
