#pragma once

#include <span>
#include <string>

#include "workflows/cli/device_choice.hpp"

/// The program is built for AVX2, and may have all its code again, built for AVX-512, in a module.
/// The two give different bits, so the choice is made once the ranks have met.
namespace echofield::workflows {

/// Runs a command line and returns the exit status. `was_stopped` is the program's
/// `stop_requested`.
using Entry = int(const std::vector<std::string>& words, const DeviceChoice& device,
                  bool (*was_stopped)());

/// The module's entry, if every rank can use it, and the command does not go on with work that was
/// begun without it. Otherwise null.
Entry* wider_code(std::span<const std::string> words, const Ranks& ranks);

}  // namespace echofield::workflows
