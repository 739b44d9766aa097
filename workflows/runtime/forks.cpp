#include "workflows/runtime/forks.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "workflows/runtime/counters.hpp"

namespace echofield::workflows {

/// What a child leaves behind. Its exit status is lost if the caller's parent ignored SIGCHLD.
struct Forks::Outcome {
  bool succeeded;
  Ending ending;
  char message[4094];
};

Forks::Forks(int count, const std::function<void()>& work) {
  if (count == 0) return;
  outcomes_ = share_memory(Ranks(), count * sizeof(Outcome));
  running_.reserve(count);
  const pid_t parent = getpid();
  std::fflush(nullptr);
  for (int index = 0; index < count; ++index) {
    const pid_t child = fork();
    if (child < 0) {
      const int code = errno;
      kill_all();
      throw std::system_error(code, std::generic_category(), "cannot start a process");
    }
    if (child > 0) {
      running_.push_back(child);
      continue;
    }
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
    Outcome& outcome = static_cast<Outcome*>(outcomes_.get())[index];
    if (const auto failure = attempt(work)) {
      outcome.ending = failure->ending;
      failure->message.copy(outcome.message, sizeof outcome.message - 1);
    } else {
      outcome.succeeded = true;
    }
    _exit(outcome.succeeded ? 0 : 1);
  }
}

Forks::~Forks() { kill_all(); }

void Forks::kill_all() {
  for (const pid_t child : running_) {
    if (child != 0 && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
  }
}

bool Forks::poll() {
  for (std::size_t index = 0; index < running_.size(); ++index) {
    int status = 0;
    if (running_[index] == 0 || waitpid(running_[index], &status, WNOHANG) == 0) continue;
    running_[index] = 0;
    const Outcome& outcome = static_cast<const Outcome*>(outcomes_.get())[index];
    if (outcome.succeeded || failure_) continue;
    if (outcome.message[0] != '\0') {
      failure_ = Failure{outcome.message, outcome.ending};
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == static_cast<int>(Ending::unfinished)) {
      failure_ = Failure{"stopped; run the same command to go on", Ending::unfinished};
    } else {
      const char* cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "no reason given";
      failure_ = Failure{fmt::format("rank {} ended early: {}", index + 1, cause)};
    }
  }
  return std::ranges::all_of(running_, [](pid_t child) { return child == 0; });
}

}  // namespace echofield::workflows
