#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/vec3.hpp"
#include "sim/core/warnings.hpp"
#include "workflows/runtime/launch.hpp"

namespace echofield::workflows {

enum class Times { at_most_once, once, any, at_least_once };

struct Option {
  std::string name;   ///< "csv", or "output,o" to give it a letter
  std::string value;  ///< what help calls its value, "DIR"; empty for a switch
  std::string help;
  Times times = Times::at_most_once;
  std::string preset{};  ///< the default, if it has one
};

struct Operand {
  std::string name;  ///< as help shows it: "DIR"
  std::string help;
  Times times = Times::once;
};

/// `--device auto|cpu|cuda`. The framework checks it, and runs the command on that device.
Option device_option();

/// What the user typed. Names are an Option's long name, or an Operand's. A value that is not of
/// the kind asked for is an InputError.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;
  explicit Arguments(Values values) : values_(std::move(values)) {}

  /// Whether it was given, or has a default.
  bool has(const std::string& name) const { return values_.contains(name); }
  const std::string& text(const std::string& name) const { return values_.at(name).front(); }
  std::string text_or(const std::string& name, const std::string& fallback) const {
    return has(name) ? text(name) : fallback;
  }
  /// One of two or more words.
  const std::string& choice(const std::string& name, const std::vector<std::string>& words) const;
  /// Every value, in order; none if it was not given.
  std::vector<std::string> texts(const std::string& name) const;
  std::int64_t integer(const std::string& name, std::int64_t least, std::int64_t most) const;
  double number(const std::string& name, double least, double most) const;
  std::optional<double> optional_number(const std::string& name, double least, double most) const {
    return has(name) ? std::optional(number(name, least, most)) : std::nullopt;
  }
  /// Values of the form X,Y,Z.
  std::vector<Vec3d> points(const std::string& name) const;

 private:
  Values values_;
};

/// To standard error.
void print_warnings(const Warnings& warnings);

/// One run of a command.
struct Call {
  Arguments arguments;
  World& world;
  std::vector<std::string> words;  ///< the command line, without the program's name
  std::string device_line;         ///< says which device was chosen, unless that is plain
  const Ranks& ranks = world.ranks;

  /// Without a launcher, goes on as one rank for each allowed core, or each GPU, but as no more
  /// than `most_ranks`. Then shows the device. Call it once the input is checked, before anything
  /// is printed or written.
  void use_all_cores(std::int64_t most_ranks) const;
  void show_device() const;
};

/// Which of a launcher's ranks run a command. With `root`, `Call::ranks` is a single rank.
enum class RunsOn { root, all_ranks };

struct Command {
  std::string name;
  std::string summary;    ///< one line, for the list of commands
  std::string details{};  ///< ends its own help
  std::vector<Operand> operands{};
  std::vector<Option> options{};
  RunsOn runs_on = RunsOn::root;
  bool resumes = false;  ///< it looks at `stop_requested`, and goes on when it is run again
  /// Whether its output holds unfinished work that only these vector instructions can go on with.
  bool (*began_here)(const std::filesystem::path& output) = nullptr;
  /// Whether `--device auto` should look for a GPU. It is asked before MPI starts.
  bool (*repays_gpu)(const Arguments&) = [](const Arguments&) { return true; };
  /// Fails by throwing. The message is printed once, and every rank ends with the same status.
  void (*run)(const Call&) = nullptr;
};

/// A file in commands/ adds its command with `const Registration NAME_command({...});`.
struct Registration {
  explicit Registration(Command command);
};

/// By name.
const std::map<std::string, Command>& commands();

}  // namespace echofield::workflows
