#pragma once

#include <string>
#include <vector>

namespace echofield {

/// What the user should know of a result that is nonetheless usable, a sentence each. Every
/// interface passes them on: commands on standard error, and Python as `warnings`.
using Warnings = std::vector<std::string>;

}  // namespace echofield
