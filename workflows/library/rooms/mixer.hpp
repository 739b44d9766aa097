#pragma once

#include "workflows/library/echofield.hpp"
#include "workflows/library/job/job.hpp"
#include "workflows/library/rooms/recordings.hpp"

namespace echofield::workflows {

/// Makes the examples and mixtures of a job whose generator is "rooms". All throws InputError.
class Mixer {
 public:
  explicit Mixer(Job job);

  const Job& job() const { return job_; }
  Example example(std::int64_t number) const;
  Mixture mixture(std::int64_t number) const;
  std::vector<const Recordings*> recordings() const;
  /// Of the job and its recordings.
  std::string fingerprint() const;

 private:
  Job job_;
  std::optional<Recordings> speech_, noise_;
};

}  // namespace echofield::workflows
