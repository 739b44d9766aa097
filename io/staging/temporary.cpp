#include "io/staging/temporary.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

namespace echofield::io {
namespace {

/// A handler may take no lock, so the table is fixed. A forked child leaves its parent's alone.
struct Slot {
  std::atomic<const char*> path;
  std::atomic<pid_t> owner;
};
std::array<Slot, 64> slots;

/// With system calls alone, which are safe in a signal handler. glibc 2.28 has no names for some.
void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0) return;
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return;
  alignas(dirent64) std::array<char, 4096> buffer;
  for (ssize_t size = 0;
       (size = syscall(SYS_getdents64, folder, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      const std::string_view child = entry->d_name;
      if (child != "." && child != "..") remove_tree(folder, entry->d_name);
      at += entry->d_reclen;
    }
  }
  close(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_and_end(int signal) {
  // The main thread must stand still, or it could rename a half-removed folder into place.
  if (syscall(SYS_gettid) != getpid()) {
    syscall(SYS_tgkill, getpid(), getpid(), signal);
    return;
  }
  remove_temporaries();
  std::signal(signal, SIG_DFL);
  raise(signal);
}

}  // namespace

Temporary::Temporary(std::filesystem::path path) : path_(std::move(path)) {
  for (Slot& slot : slots) {
    const char* vacant = nullptr;
    if (!slot.path.compare_exchange_strong(vacant, path_.c_str())) continue;
    slot.owner = getpid();
    return;
  }
}

Temporary::~Temporary() {
  remove_tree(AT_FDCWD, path_.c_str());
  for (Slot& slot : slots) {
    if (slot.path != path_.c_str()) continue;
    slot.owner = 0;
    slot.path = nullptr;
  }
}

void remove_temporaries() {
  for (const Slot& slot : slots) {
    const char* path = slot.path;
    if (path != nullptr && slot.owner == getpid()) remove_tree(AT_FDCWD, path);
  }
}

void remove_temporaries_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = remove_and_end;
    action.sa_flags = SA_RESTART;
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace echofield::io
