#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// A pattern of the cardioid family, by name or as a number. `others` are more names, for a
/// message.
double as_omni_share(const Value& value, const std::string& what,
                     std::vector<std::string> others = {});

/// Reads the section [source], after the scene.
void read_source_keys(Reader& reader, JobFile& job);

}  // namespace echofield::io
