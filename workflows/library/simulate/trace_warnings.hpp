#pragma once

#include "io/dataset/dataset.hpp"

namespace echofield::workflows {

/// A leak of this share of a source's energy draws a warning.
inline constexpr double kAudibleLeakShare = 0.01;

/// One sentence for each thing that went wrong in tracing: leaks, noise, sound that never died
/// away.
Warnings trace_warnings(const io::TraceTotals& totals);
/// For responses that end less than 30 dB down. A length under a second is taken to be meant.
void warn_if_cut_short(const sim::Parameters& parameters, const sim::Response& response,
                       Warnings& warnings);
/// Those of a job, and then those of its traces.
Warnings warnings_of(Warnings of_job, const io::TraceTotals& totals);
Warnings warnings_of(const io::Dataset& dataset);

}  // namespace echofield::workflows
