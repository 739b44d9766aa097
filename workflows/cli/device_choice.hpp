#pragma once

#include <span>
#include <string>

#include "workflows/cli/command.hpp"
#include "workflows/runtime/driver.hpp"

namespace echofield::workflows {

/// What one rank makes of `--device`.
class DeviceChoice {
 public:
  /// Before MPI starts. If the command line is to run on a GPU, the worker replaces this process.
  /// Nothing is refused yet, so that the ranks can do it together, and with one voice.
  explicit DeviceChoice(std::span<const std::string> words);

  /// Every rank calls it. Throws InputError on all if one lacks the GPU that was asked for, or if
  /// they chose differently. Otherwise each takes its GPU. Returns the line to show, if any.
  std::string settle(const Ranks& ranks) const;

 private:
  void require_what_was_asked(const Ranks& ranks) const;
  void require_agreement(const Ranks& ranks) const;

  std::string asked_;  ///< empty for a command without the option
  GpuSurvey survey_;
};

}  // namespace echofield::workflows
