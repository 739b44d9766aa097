#include "workflows/cli/parse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::workflows {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpColumns = 100;

bool is_needed(Times times) { return times == Times::once || times == Times::at_least_once; }
bool repeats(Times times) { return times == Times::any || times == Times::at_least_once; }
std::string long_name(const Option& option) { return option.name.substr(0, option.name.find(',')); }

/// As a usage line has it: "-o DIR".
std::string shown(const Option& option) {
  const auto comma = option.name.find(',');
  const std::string flag =
      comma == std::string::npos ? "--" + option.name : "-" + option.name.substr(comma + 1);
  return option.value.empty() ? flag : flag + " " + option.value;
}

std::string usage(const Command& command) {
  std::string line = "echofield " + command.name;
  for (const Operand& operand : command.operands) {
    line += is_needed(operand.times) ? " " + operand.name : " [" + operand.name + "]";
    if (repeats(operand.times)) line += "...";
  }
  bool has_others = false;
  for (const Option& option : command.options) {
    if (is_needed(option.times)) line += " " + shown(option);
    has_others |= !is_needed(option.times);
  }
  return has_others ? line + " [options]" : line;
}

[[noreturn]] void misuse(const Command& command, const std::string& cause) {
  throw InputError(fmt::format("{}\nusage: {}", cause, usage(command)));
}

po::options_description describe(const Command& command) {
  po::options_description options("options", kHelpColumns);
  for (const Option& option : command.options) {
    const std::string help =
        option.preset.empty() ? option.help : option.help + " (default: " + option.preset + ")";
    if (option.value.empty()) {
      options.add_options()(option.name.c_str(), help.c_str());
    } else {
      options.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                            help.c_str());
    }
  }
  options.add_options()("help,h", "show this help");
  return options;
}

std::vector<po::option> split(const Command& command, std::span<const std::string> words) {
  const po::options_description options = describe(command);
  // An abbreviation that works today would break when an option is added.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    const std::vector<std::string> copy(words.begin(), words.end());
    return po::command_line_parser(copy).options(options).style(style).run().options;
  } catch (const po::unknown_option& unknown) {
    std::vector<std::string> names{"--help"};
    for (const Option& option : command.options) names.push_back("--" + long_name(option));
    const std::string typed = unknown.get_option_name();
    const std::string name = typed.substr(0, typed.find('='));
    misuse(command,
           fmt::format("{} has no option {}{}", command.name, name, io::suggest(name, names)));
  } catch (const po::error& error) {
    misuse(command, error.what());
  }
}

void take_operands(const Command& command, const std::vector<std::string>& given,
                   Arguments::Values& values) {
  auto next = given.begin();
  for (const Operand& operand : command.operands) {
    if (next == given.end()) {
      if (is_needed(operand.times)) misuse(command, operand.name + " is missing");
      continue;
    }
    const auto end = repeats(operand.times) ? given.end() : next + 1;
    if (std::find(next, end, "") != end) misuse(command, operand.name + " is empty");
    values[operand.name].assign(next, end);
    next = end;
  }
  if (next != given.end()) misuse(command, fmt::format("\"{}\" is one argument too many", *next));
}

void check_options(const Command& command, Arguments::Values& values) {
  for (const Option& option : command.options) {
    const std::string name = long_name(option);
    const auto found = values.find(name);
    if (found == values.end()) {
      if (is_needed(option.times)) misuse(command, shown(option) + " is missing");
      if (!option.preset.empty()) values[name] = {option.preset};
    } else if (!option.value.empty()) {
      const std::vector<std::string>& given = found->second;
      if (given.size() > 1 && !repeats(option.times))
        misuse(command, "--" + name + " is given twice");
      if (std::ranges::count(given, "") > 0) misuse(command, "--" + name + " is empty");
    }
  }
}

}  // namespace

const Command& find_command(const std::string& name) {
  if (const auto found = commands().find(name); found != commands().end()) return found->second;
  std::vector<std::string> names{"--help", "--version"};
  for (const auto& [known, command] : commands()) names.push_back(known);
  throw InputError(fmt::format("there is no command \"{}\"{}\n`echofield --help` lists them", name,
                               io::suggest(name, names)));
}

std::optional<Arguments> parse_arguments(const Command& command,
                                         std::span<const std::string> words) {
  Arguments::Values values;
  std::vector<std::string> operands;
  for (const po::option& word : split(command, words)) {
    auto& list = word.position_key >= 0 ? operands : values[word.string_key];
    list.push_back(word.value.empty() ? "" : word.value.front());
  }
  if (values.contains("help")) return std::nullopt;
  take_operands(command, operands, values);
  check_options(command, values);
  Arguments arguments(std::move(values));
  if (arguments.has("device")) arguments.choice("device", {"auto", "cpu", "cuda"});
  return arguments;
}

std::string program_help() {
  std::string text =
      "Simulates room acoustics at dataset scale, and learns from the result.\n\n"
      "usage: echofield COMMAND ...\n"
      "       echofield COMMAND --help\n"
      "       echofield --version\n\ncommands:\n";
  for (const auto& [name, command] : commands()) {
    text += fmt::format("  {:<10} {}\n", name, command.summary);
  }
  return text;
}

std::string command_help(const Command& command) {
  std::ostringstream text;
  text << command.summary << "\n\nusage: " << usage(command) << "\n\n";
  for (const Operand& operand : command.operands) {
    text << fmt::format("  {:<10} {}\n", operand.name, operand.help);
  }
  text << (command.operands.empty() ? "" : "\n") << describe(command);
  if (!command.details.empty()) text << "\n" << command.details << "\n";
  return text.str();
}

}  // namespace echofield::workflows
