#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// Reads the section [source], after the scene.
void read_source_keys(Reader& reader, JobFile& job);

}  // namespace echofield::io
