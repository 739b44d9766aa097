#include "workflows/runtime/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <system_error>

#include "io/dataset/version.hpp"
#include "sim/core/device.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWorkerName = "echofield-cuda";
constexpr const char* kSurveyVariable = "ECHOFIELD_GPU_SURVEY";
/// A driver with eight idle GPUs can take some tens of seconds to start. A broken one never does.
constexpr int kPatienceS = 120;

/// Empty where there is no /proc.
fs::path own_path() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

fs::path worker_path() { return is_worker() ? own_path() : own_path().parent_path() / kWorkerName; }

GpuSurvey cannot_start(const std::string& why) {
  return passed_over(fmt::format("{} cannot start: {}", kWorkerName, why),
                     "load the CUDA, cuDNN and NCCL that it was built with");
}

std::string to_text(const GpuSurvey& survey) {
  std::string text = fmt::format("version {}\nkind {}\n", io::program_version(), survey.kind);
  for (const Gpu& gpu : survey.gpus) {
    text += fmt::format("gpu {} {} {}\n", gpu.ordinal, fmt::join(gpu.uuid, " "), gpu.name);
  }
  return text + fmt::format("cause {}\nremedy {}\npassed-over {:d}\nend\n", survey.cause,
                            survey.remedy, survey.is_passed_over);
}

Gpu to_gpu(const std::string& text) {
  std::istringstream words(text);
  Gpu gpu;
  words >> gpu.ordinal;
  for (unsigned char& byte : gpu.uuid) {
    int value = 0;
    words >> value;
    byte = static_cast<unsigned char>(value);
  }
  std::getline(words >> std::ws, gpu.name);
  return gpu;
}

/// Lines of any other form are the loader's or a library's. The last says why there is no end.
GpuSurvey to_survey(const std::string& text) {
  GpuSurvey survey;
  std::string complaint = "it gave no answer";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string key = line.substr(0, line.find(' '));
    const std::string value = line.substr(std::min(line.size(), key.size() + 1));
    if (key == "end") return survey;
    if (key == "version") {
      if (value == io::program_version()) continue;
      return passed_over(fmt::format("{} is version {}, and echofield {}", kWorkerName, value,
                                     io::program_version()),
                         "build both again");
    }
    if (key == "gpu") {
      survey.gpus.push_back(to_gpu(value));
    } else if (key == "kind") {
      survey.kind = value;
    } else if (key == "cause") {
      survey.cause = value;
    } else if (key == "remedy") {
      survey.remedy = value;
    } else if (key == "passed-over") {
      survey.is_passed_over = value == "1";
    } else if (!line.empty()) {
      complaint = key == worker_path().string() + ":" ? value : line;
    }
  }
  return cannot_start(complaint);
}

/// Returns an error number. The child leaves standard input alone: a job may be coming through it.
int spawn_survey(int output, pid_t& child) {
  std::vector<std::string> command{worker_path().string(), kSurveyWord};
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error != 0) return error;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, output, stream);
  }
  if (error == 0) {
    error = posix_spawn(&child, command[0].c_str(), &actions, nullptr, argv_of(command).data(),
                        environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// All that is written until the other end closes; none if it falls silent instead.
std::optional<std::string> read_all(int input) {
  std::string text;
  std::array<char, 4096> piece{};
  for (pollfd waiting{input, POLLIN, 0}; poll(&waiting, 1, 1000 * kPatienceS) != 0;) {
    const ssize_t count = read(input, piece.data(), piece.size());
    if (count <= 0) return text;
    text.append(piece.data(), count);
  }
  return std::nullopt;
}

GpuSurvey ask_worker() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_start(std::strerror(errno));
  pid_t child = 0;
  const int error = spawn_survey(ends[1], child);
  close(ends[1]);
  std::optional<std::string> text = read_all(ends[0]);
  close(ends[0]);
  if (error != 0) return cannot_start(std::strerror(error));
  if (!text) {
    // It is not waited for, since a process that is stuck in a driver may not die.
    kill(child, SIGKILL);
    return passed_over(fmt::format("the NVIDIA driver gave no answer in {} s", kPatienceS),
                       "see what nvidia-smi says");
  }
  if (int status = 0; waitpid(child, &status, 0) == child && WIFSIGNALED(status)) {
    return cannot_start(strsignal(WTERMSIG(status)));
  }
  return to_survey(*text);
}

}  // namespace

std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

bool is_worker() {
  return device::kKind == device::Kind::cuda ||
         (device::kKind == device::Kind::emulated && own_path().filename() == kWorkerName);
}

std::optional<GpuSurvey> plain_lack_of_gpus() {
  if (!worker_path().is_absolute() || access(worker_path().c_str(), F_OK) != 0) {
    return GpuSurvey{.cause = "this build has no CUDA",
                     .remedy = "make one from source with `./run build cuda`"};
  }
  if (has_driver()) return std::nullopt;
  return GpuSurvey{.cause = "this machine has no NVIDIA driver", .remedy = "run on a GPU node"};
}

GpuSurvey survey_gpus() {
  if (const char* inherited = std::getenv(kSurveyVariable)) return to_survey(inherited);
  if (const auto lack = plain_lack_of_gpus()) return *lack;
  GpuSurvey survey = ask_worker();
  setenv(kSurveyVariable, to_text(survey).c_str(), 1);
  return survey;
}

void print_survey() {
  GpuSurvey survey = ask_driver();
  survey.kind = io::program_device();
  fmt::print("{}", to_text(survey));
}

GpuSurvey become_worker(std::span<const std::string> words) {
  std::vector<std::string> command{worker_path().string()};
  command.insert(command.end(), words.begin(), words.end());
  execv(command[0].c_str(), argv_of(command).data());
  return cannot_start(std::strerror(errno));
}

}  // namespace echofield::workflows
