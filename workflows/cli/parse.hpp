#pragma once

#include <optional>
#include <span>
#include <string>

#include "workflows/cli/command.hpp"

namespace echofield::workflows {

/// Throws InputError, with the nearest name, if there is no such command.
const Command& find_command(const std::string& name);

/// Reads the words after the command's name. None if they ask for help. Throws InputError.
std::optional<Arguments> parse_arguments(const Command& command,
                                         std::span<const std::string> words);

std::string program_help();
std::string command_help(const Command& command);

}  // namespace echofield::workflows
