#pragma once

#include <stdexcept>

/// Ending early, at a place from which the same command goes on.
namespace echofield::workflows {

/// Work was stopped on request, with nothing lost.
struct Interrupted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// From now on SIGTERM and SIGUSR1 ask this process to stop. SIGTERM is followed by SIGKILL under
/// most schedulers, so after it the process ends itself within ECHOFIELD_GRACE_SECONDS, or 25.
void catch_stop_signals();
bool catches_stop_signals();
/// What the signal does, for a caller that has taken it in another way.
void request_stop(int signal);

bool stop_requested();
/// For work that has nothing to keep yet.
void throw_if_stop_requested();

}  // namespace echofield::workflows
