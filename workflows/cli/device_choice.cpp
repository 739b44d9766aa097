#include "workflows/cli/device_choice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "io/dataset/version.hpp"
#include "io/text/numbers.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/parse.hpp"
#include "workflows/runtime/launch.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

/// None if this process will not run a command. A mistake is reported once the ranks have met.
std::optional<Arguments> arguments_of(std::span<const std::string> words) {
  if (words.empty()) return std::nullopt;
  try {
    const Command& command = find_command(words[0]);
    if (command.runs_on == RunsOn::root && launched_tasks() > 1 && !is_first_task()) {
      return std::nullopt;
    }
    return parse_arguments(command, words.subspan(1));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string place_of(const Ranks& ranks) {
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) != 0) host = {'?'};
  return fmt::format("rank {} on {}", ranks.rank(), host.data());
}

}  // namespace

DeviceChoice::DeviceChoice(std::span<const std::string> words) {
  const auto arguments = arguments_of(words);
  if (!arguments || !arguments->has("device")) return;
  asked_ = arguments->text("device");
  if (asked_ == "cpu") {
    survey_.cause = "--device cpu";
    return;
  }
  if (asked_ == "auto" && !is_worker()) {
    if (const auto lack = plain_lack_of_gpus()) {
      survey_ = *lack;
      return;
    }
    if (!find_command(words[0]).repays_gpu(*arguments)) {
      survey_.cause = "too little work to repay starting a GPU";
      return;
    }
  }
  survey_ = survey_gpus();
  if (!survey_.gpus.empty() && !is_worker()) survey_ = become_worker(words);
}

void DeviceChoice::require_what_was_asked(const Ranks& ranks) const {
  if (is_worker() && asked_ == "cpu") {
    throw InputError("--device cpu: this is the GPU's worker; run echofield, which is beside it");
  }
  if (!survey_.gpus.empty() || (asked_ != "cuda" && !is_worker())) return;
  throw InputError(fmt::format("--device {}: {}{}; {}, or use --device cpu", asked_,
                               ranks.is_root() ? "" : place_of(ranks) + ": ", survey_.cause,
                               survey_.remedy));
}

void DeviceChoice::require_agreement(const Ranks& ranks) const {
  const std::vector<int> on_gpu = ranks.allgather(std::vector{is_worker() ? 1 : 0});
  const auto count = std::ranges::count(on_gpu, 1);
  if (count == 0 || count == ranks.size()) return;
  std::string first_on_cpu = fmt::format("{} took the CPU ({})", place_of(ranks), survey_.cause);
  ranks.broadcast(first_on_cpu, static_cast<int>(std::ranges::find(on_gpu, 0) - on_gpu.begin()));
  throw InputError(
      fmt::format("the ranks chose different devices: {} of {} took a GPU, but {}; give every "
                  "rank a GPU, or use --device cpu",
                  count, ranks.size(), first_on_cpu));
}

std::string DeviceChoice::settle(const Ranks& ranks) const {
  if (asked_.empty()) return "";
  ranks.together([&] { require_what_was_asked(ranks); });
  require_agreement(ranks);
  const std::string line = fmt::format("device: {}", io::program_device());
  if (!is_worker()) {
    if (asked_ == "cpu") return "";
    return survey_.is_passed_over ? fmt::format("{}, passing over the GPU: {}; {}", line,
                                                survey_.cause, survey_.remedy)
                                  : fmt::format("{} ({})", line, survey_.cause);
  }
  // Kokkos would number the GPUs anew by it.
  unsetenv("KOKKOS_VISIBLE_DEVICES");
  const int gpus = take_gpu(ranks, survey_.gpus);
  return fmt::format("{} ({} on {}, {}){}", line, io::counted(ranks.size(), "rank"),
                     io::counted(gpus, "GPU"), survey_.gpus.front().name,
                     gpus_are_shared() ? "; ranks that share a GPU take turns on it" : "");
}

}  // namespace echofield::workflows
