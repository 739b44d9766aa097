// A preloaded library that holds the program at a chosen rename, so that a test can act at that
// very point, however busy the machine is. processes.py's Gate sets its variables.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

std::atomic<bool> is_signalled = false;
std::array<void (*)(int), NSIG> handlers{};

void handle_and_release(int signal) {
  handlers[signal](signal);
  is_signalled = true;
}

/// Waits while the gate's file is there, or until this process has been asked to stop.
void hold(const char* variable, const char* name) {
  const char *part = std::getenv(variable), *gate = std::getenv("GATE");
  if (part == nullptr || gate == nullptr || std::strstr(name, part) == nullptr) return;
  close(creat((std::string(gate) + ".reached").c_str(), 0666));
  while (access(gate, F_OK) == 0 && !is_signalled) usleep(2000);
}

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int renameat2(int from_folder, const char* from, int to_folder, const char* to,
                         unsigned flags) noexcept {
  hold("GATE_BEFORE", to);
  const int result = next<int(int, const char*, int, const char*, unsigned)>("renameat2")(
      from_folder, from, to_folder, to, flags);
  if (result == 0) hold("GATE_AFTER", to);
  return result;
}

extern "C" int rename(const char* from, const char* to) noexcept {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

extern "C" int sigaction(int signal, const struct sigaction* action,
                         struct sigaction* old) noexcept {
  struct sigaction wrapped {};
  if (action != nullptr && (signal == SIGTERM || signal == SIGUSR1) &&
      (action->sa_flags & SA_SIGINFO) == 0 && action->sa_handler != SIG_DFL &&
      action->sa_handler != SIG_IGN && action->sa_handler != handle_and_release) {
    wrapped = *action;
    handlers[signal] = action->sa_handler;
    wrapped.sa_handler = handle_and_release;
    action = &wrapped;
  }
  return next<int(int, const struct sigaction*, struct sigaction*)>("sigaction")(signal, action,
                                                                                 old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
