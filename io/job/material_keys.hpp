#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// Reads the sections [materials] and [fit].
void read_material_keys(Reader& reader, JobFile& job);

}  // namespace echofield::io
