#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include "io/dataset/version.hpp"
#include "io/staging/temporary.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/device_choice.hpp"
#include "workflows/cli/parse.hpp"
#include "workflows/cli/vectors.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/launch.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/worker.hpp"

namespace echofield::workflows {
namespace {

/// Also makes sure that the results reached standard output: it may be a file on a full disk.
void flush_results() {
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void dispatch(const std::vector<std::string>& words, const DeviceChoice& device, World& world) {
  const Ranks& ranks = world.ranks;
  const auto show = [&](const std::string& text) {
    if (ranks.is_root()) fmt::print("{}", text);
  };
  if (words.empty()) throw InputError("a command is missing\n\n" + program_help());
  if (words[0] == "--version") return show(fmt::format("echofield {}\n", io::program_version()));
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    return show(words.size() == 1 ? program_help() : command_help(find_command(words[1])));
  }

  const Command& command = find_command(words[0]);
  const auto arguments = parse_arguments(command, std::span(words).subspan(1));
  if (!arguments) return show(command_help(command));
  if (arguments->has("cores"))
    setenv(kCoresVariable, std::to_string(arguments->integer("cores", 1, 1 << 20)).c_str(), 1);
  if (const char* limit = std::getenv(kCoresVariable);
      limit && *limit != '\0' && !environment_count(kCoresVariable))
    throw InputError(
        fmt::format("{} is \"{}\"; it must be a whole number from 1", kCoresVariable, limit));
  if (command.runs_on == RunsOn::all_ranks) {
    require_connected(ranks);
    share_cores(ranks);
    command.run({*arguments, world, words, device.settle(ranks)});
  } else {
    share_cores(Ranks());
    World alone;
    ranks.on_root([&] { command.run({*arguments, alone, words, device.settle(alone.ranks)}); });
  }
}

const Command* command_of(const std::vector<std::string>& words) {
  const auto found = words.empty() ? commands().end() : commands().find(words[0]);
  return found == commands().end() ? nullptr : &found->second;
}

void catch_signals_for(const std::vector<std::string>& words) {
  if (const Command* command = command_of(words); command && command->resumes) catch_stop_signals();
}

int run(const std::vector<std::string>& words, const DeviceChoice& device, World world) {
  io::remove_temporaries_on_signals();
  // Copies that MPI does not connect would all print the same, so only the first speaks.
  if (world.ranks.size() < launched_tasks() && !is_first_task()) {
    mpi::finalize();
    const bool is_refused = command_of(words) && command_of(words)->runs_on == RunsOn::all_ranks;
    return is_refused ? static_cast<int>(Ending::bad_input) : 0;
  }
  const Ranks& ending = world.ending;
  const std::optional<Failure> failure = ending.first_failure_or_abort(attempt([&] {
    dispatch(words, device, world);
    flush_results();
  }));
  if (failure) {
    if (ending.is_root()) failure->print();
    ending.barrier();
    // Finalizing makes HDF5 close the files that a failed write left open, which can hang.
    if (failure->ending == Ending::failed) std::_Exit(failure->exit_status());
  }
  mpi::finalize();
  return failure ? failure->exit_status() : 0;
}

int start(const std::vector<std::string>& words) {
  if (is_worker() && words == std::vector<std::string>{kSurveyWord}) {
    print_survey();
    return 0;
  }
  catch_signals_for(words);
  const DeviceChoice device(words);
  // One task may ask for these alone, and must not wait for the others.
  if (words.empty() || words[0] == "--version" || words[0] == "--help")
    return run(words, device, World());
  World world = World::join();
  Entry* wider = wider_code(words, world.ranks);
  if (wider == nullptr) return run(words, device, std::move(world));
  world = {};
  return wider(words, device, stop_requested);
}

/// For what fails outside a command.
int status_or_abort(const std::function<int()>& work) {
  int status = 0;
  const auto failure = attempt([&] { status = work(); });
  if (!failure) return status;
  failure->print();
  mpi::abort(failure->exit_status());
}

}  // namespace

extern "C" int echofield_run(const std::vector<std::string>& words, const DeviceChoice& device,
                             bool (*was_stopped)()) {
  return status_or_abort([&] {
    catch_signals_for(words);
    if (was_stopped()) request_stop(SIGUSR1);
    return run(words, device, World::join());
  });
}

}  // namespace echofield::workflows

int main(int argc, char** argv) {
  using namespace echofield::workflows;
  // A limit on file size then fails the write, with a message, instead of killing the rank.
  std::signal(SIGXFSZ, SIG_IGN);
  return status_or_abort([&] { return start({argv + 1, argv + argc}); });
}
