#include "workflows/runtime/stop.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>

#include "io/staging/temporary.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {
namespace {

std::atomic<bool> requested = false, has_deadline = false;
int grace_s = 0;

/// Files are only ever renamed into place, so any moment is safe.
void give_up(int /*signal*/) {
  constexpr std::string_view kMessage =
      "echofield: stopped without finishing the piece in hand; run the same command to go on\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  io::remove_temporaries();
  _exit(static_cast<int>(Ending::unfinished));
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_stop_signals() {
  grace_s = environment_count("ECHOFIELD_GRACE_SECONDS").value_or(25);
  handle(SIGALRM, give_up);
  handle(SIGTERM, request_stop);
  handle(SIGUSR1, request_stop);
}

bool catches_stop_signals() { return grace_s > 0; }

void request_stop(int signal) {
  requested = true;
  if (signal == SIGTERM && !has_deadline.exchange(true)) alarm(grace_s);
}

bool stop_requested() { return requested; }

void throw_if_stop_requested() {
  if (requested) throw Interrupted("stopped while it was preparing; run the same command to go on");
}

}  // namespace echofield::workflows
