#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "workflows/runtime/launch.hpp"
#include "workflows/runtime/progress.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

void set_default(const char* variable, const char* value) { setenv(variable, value, 0); }

/// Variables outrank this file, so setting any would override it.
bool has_own_mca_file() {
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  return std::getenv("OMPI_MCA_mca_base_param_files") != nullptr ||
         (home != nullptr && fs::exists(fs::path(home) / ".openmpi/mca-params.conf", ignored));
}

/// Open MPI would look for every kind of network and device, which takes longer than a small job.
void skip_probing() {
  set_default("HWLOC_PLUGINS_PATH", "");
  set_default("HWLOC_COMPONENTS", "-pci,-linuxio,-x86");
  if (has_own_mca_file()) return;
  if (std::getenv("OMPI_MCA_pml") == nullptr && std::getenv("OMPI_MCA_mtl") == nullptr &&
      std::getenv("OMPI_MCA_btl") == nullptr) {
    set_default("OMPI_MCA_pml", "ob1");
    set_default("OMPI_MCA_btl", "self,vader");
    // Containers often forbid one process to read another's memory.
    set_default("OMPI_MCA_btl_vader_single_copy_mechanism", "none");
  }
  // Otherwise mpirun listens on every network, and will not start on a machine that has none.
  if (std::getenv("OMPI_MCA_oob_tcp_if_exclude") == nullptr)
    set_default("OMPI_MCA_oob_tcp_if_include", "lo");
  set_default("OMPI_MCA_osc", "sm");
  set_default("OMPI_MCA_coll", "basic,libnbc,self,tuned");
  set_default("OMPI_MCA_mpi_yield_when_idle", "1");
  // Shared file pointers are never used, and their other components leave lock files.
  set_default("OMPI_MCA_sharedfp", "sm");
}

/// The ranks stay on this machine and in this process's affinity mask, inside a Slurm job too.
void stay_here() {
  set_default("OMPI_ALLOW_RUN_AS_ROOT", "1");
  set_default("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  set_default("OMPI_MCA_plm", "isolated");
  set_default("OMPI_MCA_ras", "^slurm,gridengine,tm,lsf");
  set_default("OMPI_MCA_orte_default_hostfile", "none");
  set_default("OMPI_MCA_rmaps_base_oversubscribe", "1");
  set_default("OMPI_MCA_hwloc_base_binding_policy", "none");

  // These describe the one-task step that this process may be in, not the ranks to come.
  std::vector<std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PMI_") || (text.starts_with("PMIX_") && !text.starts_with("PMIX_MCA_") &&
                                     !text.starts_with("PMIX_INSTALL_"))) {
      inherited.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : inherited) unsetenv(name.c_str());
}

/// mpirun adds a page of text to any failure, so it is kept quiet except in a trial of its own.
enum class Purpose { work, trial };

[[noreturn]] void become_mpirun(std::vector<std::string> command, Purpose purpose, pid_t parent,
                                const sigset_t& mask) {
  // In a group of its own it hears of Ctrl-C once, from the parent. Twice would orphan the ranks.
  setpgid(0, 0);
  std::signal(SIGTTOU, SIG_IGN);
  if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent) _exit(1);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  stay_here();
  skip_probing();
  if (purpose == Purpose::work) {
    set_default("OMPI_MCA_orte_execute_quiet", "1");
  } else if (const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC); nowhere >= 0) {
    dup2(nowhere, STDOUT_FILENO);
  }
  set_default(kColumnsVariable, std::to_string(terminal_columns(stderr)).c_str());

  execv(command[0].c_str(), argv_of(command).data());
  if (purpose == Purpose::trial) fmt::print(stderr, "{}: {}\n", command[0], std::strerror(errno));
  _exit(1);
}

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

/// Signals that the caller has not told this process to ignore, as nohup does SIGHUP.
sigset_t signals_to_pass_on() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGTSTP}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, signal);
  }
  return signals;
}

/// Returns mpirun's exit status. A signal that ends it ends this process too.
int run_mpirun(std::span<const std::string> words, int ranks, Purpose purpose) {
  const char* named = std::getenv("ECHOFIELD_MPIEXEC");
  std::vector<std::string> command{
      named != nullptr ? named : ECHOFIELD_MPIEXEC, "--stdin", "none", "-n", std::to_string(ranks),
      fs::read_symlink("/proc/self/exe").string()};
  command.insert(command.end(), words.begin(), words.end());

  sigset_t awaited = signals_to_pass_on();
  sigaddset(&awaited, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &awaited, &before);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t mpirun = fork();
  if (mpirun < 0) throw std::system_error(errno, std::generic_category(), "cannot start mpirun");
  if (mpirun == 0) become_mpirun(std::move(command), purpose, parent, before);

  int ended_by = 0;
  int status = 0;
  while (waitpid(mpirun, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&awaited, nullptr);
    if (signal == SIGTSTP) {
      kill(mpirun, SIGTSTP);
      raise(SIGSTOP);
      kill(mpirun, SIGCONT);
    } else if ((signal == SIGTERM || signal == SIGUSR1) && catches_stop_signals()) {
      // On SIGTERM mpirun would kill the ranks within two seconds; SIGUSR1 it only passes on.
      request_stop(signal);
      kill(mpirun, SIGUSR1);
    } else if (signal == SIGUSR1 || signal == SIGUSR2) {
      kill(mpirun, signal);
    } else if (signal > 0 && signal != SIGCHLD && ended_by == 0) {
      ended_by = signal;
      kill(mpirun, SIGTERM);
    }
  }
  if (ended_by != 0) die_of(ended_by);
  // A request to stop kills mpirun, or a rank, that is still starting.
  if (stop_requested() && (WIFSIGNALED(status) || WEXITSTATUS(status) > 128))
    _exit(static_cast<int>(Ending::unfinished));
  if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return WEXITSTATUS(status);
}

}  // namespace

void relaunch(std::span<const std::string> words, int ranks) {
  throw_if_stop_requested();
  const int status = run_mpirun(words, ranks, Purpose::work);
  if (status > 128 && status < 128 + SIGRTMIN) {
    Failure{fmt::format("a rank ended early: {}", strsignal(status - 128))}.print();
    _exit(1);
  }
  // Ranks explain their own failures, but only if they could be started.
  if (status != 0 && status != static_cast<int>(Ending::unfinished) && !stop_requested() &&
      run_mpirun(std::vector<std::string>{kTrialWord}, ranks, Purpose::trial) != 0) {
    fmt::print(stderr, "warning: mpirun cannot start ranks here; going on without it\n");
    return;
  }
  _exit(status);
}

}  // namespace echofield::workflows
