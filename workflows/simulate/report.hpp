#pragma once

#include <string>

#include "io/dataset/dataset.hpp"

namespace echofield::workflows {

/// "1 scene", "1,000 scenes"
std::string counted(std::int64_t count, const std::string& thing);

/// One sentence for each thing that went wrong in tracing: leaks, noise, sound that never died
/// away.
Warnings trace_warnings(const io::TraceTotals& totals);
/// Those of a job, and then those of its traces.
Warnings warnings_of(Warnings of_job, const io::TraceTotals& totals);
Warnings warnings_of(const io::Dataset& dataset);
/// To standard error.
void print_warnings(const Warnings& warnings);

/// What a dataset holds, and the spread of its parameters, as lines of text.
std::string describe(const io::Dataset& dataset);

}  // namespace echofield::workflows
