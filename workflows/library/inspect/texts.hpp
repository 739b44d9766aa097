#pragma once

#include "workflows/library/inspect/inspection.hpp"

namespace echofield::workflows {

/// For a person to read.
std::string describe(const Inspection& inspection);

}  // namespace echofield::workflows
