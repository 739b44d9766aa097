#include "workflows/runtime/own_ranks.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <system_error>

#include "workflows/runtime/shared_memory.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

constexpr const char* kPlaceVariable = "ECHOFIELD_OWN_RANK";

/// Ends this process by a signal's default action, so that a shell sees why it ended.
[[noreturn]] void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

/// SIGCHLD, and those that the caller has not told this process to ignore, as nohup does SIGHUP.
sigset_t signals_to_await() {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, signal);
  }
  return signals;
}

class Supervisor {
 public:
  explicit Supervisor(std::vector<pid_t> ranks) : running_(std::move(ranks)) {}

  [[noreturn]] void run(const sigset_t& awaited) {
    constexpr timespec kTimeToClearUp{2, 0};
    while (std::ranges::any_of(running_, std::identity())) {
      const bool is_ending = status_ != 0 || ended_by_ != 0;
      const int signal = sigtimedwait(&awaited, nullptr, is_ending ? &kTimeToClearUp : nullptr);
      if (signal == SIGCHLD) {
        reap();
      } else if (signal > 0) {
        const bool asks_to_stop =
            (signal == SIGTERM || signal == SIGUSR1) && catches_stop_signals();
        if (asks_to_stop) is_stopping_ = true;
        if (!asks_to_stop && ended_by_ == 0) ended_by_ = signal;
        send(signal);
      } else if (errno == EAGAIN) {
        send(SIGKILL);
      }
    }
    if (ended_by_ != 0) die_of(ended_by_);
    if (!cause_.empty()) Failure{cause_}.print();
    _exit(status_);
  }

 private:
  void send(int signal) const {
    for (const pid_t rank : running_) {
      if (rank != 0) kill(rank, signal);
    }
  }

  void reap() {
    for (std::size_t rank = 0; rank < running_.size(); ++rank) {
      int how = 0;
      if (running_[rank] == 0 || waitpid(running_[rank], &how, WNOHANG) == 0) continue;
      running_[rank] = 0;
      if (how == 0 || status_ != 0 || ended_by_ != 0) continue;
      if (WIFEXITED(how)) {
        status_ = WEXITSTATUS(how);
      } else if (WTERMSIG(how) == SIGPIPE) {
        ended_by_ = SIGPIPE;
      } else if (is_stopping_) {
        // The request kills a worker that is still starting.
        status_ = static_cast<int>(Ending::unfinished);
      } else {
        status_ = static_cast<int>(Ending::failed);
        cause_ = fmt::format("rank {} ended early: {}", rank, strsignal(WTERMSIG(how)));
      }
      // On this one a rank removes its unfinished files first.
      send(SIGUSR2);
    }
  }

  std::vector<pid_t> running_;  ///< 0 once it has ended
  bool is_stopping_ = false;
  int ended_by_ = 0;
  int status_ = 0;
  std::string cause_;
};

}  // namespace

Ranks start_own_ranks(int count, std::span<const std::string> words) {
  const shared_memory::Segment place = shared_memory::meeting_place(count);
  // A child would wait for ever for the threads of its parent's pool.
  omp_pause_resource_all(omp_pause_soft);
  const sigset_t awaited = signals_to_await();
  sigset_t before;
  sigprocmask(SIG_BLOCK, &awaited, &before);
  throw_if_stop_requested();
  std::fflush(nullptr);

  const pid_t parent = getpid();
  std::vector<pid_t> ranks;
  for (int rank = 0; rank < count; ++rank) {
    ranks.push_back(fork());
    // Those that were started die with this process.
    if (ranks.back() < 0)
      throw std::system_error(errno, std::generic_category(), "cannot start a rank (see --cores)");
    if (ranks.back() > 0) continue;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (!is_worker()) return Ranks(shared_memory::join(place, rank, count));
    setenv(kPlaceVariable, fmt::format("{} {} {}", place.id, rank, count).c_str(), 1);
    throw std::runtime_error(become_worker(words).cause);
  }
  Supervisor(std::move(ranks)).run(awaited);
}

std::optional<Ranks> rejoin_own_ranks() {
  const char* text = std::getenv(kPlaceVariable);
  int id = 0, rank = 0, count = 0;
  if (text == nullptr || !(std::istringstream(text) >> id >> rank >> count)) return std::nullopt;
  return Ranks(shared_memory::join(shared_memory::Segment::attach(id), rank, count));
}

}  // namespace echofield::workflows
