#pragma once

#include <fmt/format.h>

#include "io/job/job_file.hpp"
#include "io/text/faults.hpp"

namespace echofield::workflows {

using io::fail;

/// Says which key named a file that is not there.
inline const std::filesystem::path& existing(const std::filesystem::path& path,
                                             const io::JobFile& job, const std::string& key) {
  if (std::error_code error; !exists(path, error) && !error) {
    fail(job.place(key), fmt::format("{} names {}, but there is no such file", key, path.string()));
  }
  return path;
}

}  // namespace echofield::workflows
