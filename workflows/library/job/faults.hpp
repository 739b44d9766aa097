#pragma once

#include <fmt/core.h>

#include "io/job/job_file.hpp"
#include "sim/core/error.hpp"

namespace echofield::workflows {

[[noreturn]] inline void fail(const std::string& place, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", place, cause));
}

/// Says which key named a file that is not there.
inline const std::filesystem::path& existing(const std::filesystem::path& path,
                                             const io::JobFile& job, const std::string& key) {
  if (std::error_code error; !exists(path, error) && !error) {
    fail(job.place(key), fmt::format("{} names {}, but there is no such file", key, path.string()));
  }
  return path;
}

}  // namespace echofield::workflows
