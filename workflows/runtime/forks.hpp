#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// Copies of this process that each run one function. They start in about a millisecond, where
/// mpirun takes a tenth of a second, and they die with this process. Only for a process that has
/// started neither MPI nor threads.
class Forks {
 public:
  Forks(int count, const std::function<void()>& work);
  Forks(const Forks&) = delete;
  Forks& operator=(const Forks&) = delete;
  /// Kills those that are still running.
  ~Forks();

  /// Whether all have ended. It does not wait.
  bool poll();
  /// The first error or fatal signal that `poll` has seen.
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  struct Outcome;
  void kill_all();

  std::shared_ptr<void> outcomes_;
  std::vector<pid_t> running_;  ///< 0 once it has ended
  std::optional<Failure> failure_;
};

}  // namespace echofield::workflows
