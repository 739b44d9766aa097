#pragma once

#include "workflows/library/echofield.hpp"
#include "workflows/library/job/job.hpp"

namespace echofield::workflows {

inline io::JobFile read_job(const JobSource& job) {
  return job.is_text ? io::parse_job(job.name_or_text, "the job", {}, job.changes)
                     : Job::read(job.name_or_text, job.changes);
}

}  // namespace echofield::workflows
