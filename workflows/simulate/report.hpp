#pragma once

#include <string>
#include <vector>

#include "io/dataset/dataset.hpp"

namespace echofield::workflows {

/// "1 scene", "1,000 scenes"
std::string counted(std::int64_t count, const std::string& thing);

/// One sentence for each thing that went wrong in tracing: leaks, noise, sound that never died
/// away.
std::vector<std::string> trace_warnings(const io::TraceTotals& totals);

/// What a dataset holds, and the spread of its parameters, as lines of text.
std::string describe(const io::Dataset& dataset);

}  // namespace echofield::workflows
