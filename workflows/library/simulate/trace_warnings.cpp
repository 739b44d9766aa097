#include "workflows/library/simulate/trace_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/numbers.hpp"

namespace echofield::workflows {

namespace {

/// Rounding lets a rare ray out of a closed mesh. A hole takes more rays than that, or a share of
/// some source's energy that can be heard.
bool has_leak(const io::TraceTotals& totals) {
  constexpr std::int64_t kFewRays = 5, kRaysForEachLost = 100'000;
  return totals.leaked_rays > kFewRays + totals.rays / kRaysForEachLost ||
         totals.worst_leaked_energy_share >= kAudibleLeakShare;
}

}  // namespace

Warnings trace_warnings(const io::TraceTotals& totals) {
  Warnings warnings;
  if (has_leak(totals)) {
    warnings.push_back(fmt::format(
        "{} leaked out of the mesh, with up to {:.3g}% of a source's energy; that is "
        "as it should be outdoors, but a hole in a room acts as an open window",
        io::counted(totals.leaked_rays, "ray"), 100 * totals.worst_leaked_energy_share));
  }
  if (totals.unconverged > 0) {
    warnings.push_back(fmt::format(
        "{} of {} reached the limit on rays before the noise target; set solver.rays to spend more "
        "(a stored dataset marks them in /traces/converged)",
        io::with_commas(totals.unconverged), io::counted(totals.traces, "trace")));
  }
  if (totals.undecayed > 0) {
    warnings.push_back(fmt::format(
        "{} of {} still had sound after {} s (a stored dataset marks them in /traces/decayed)",
        io::with_commas(totals.undecayed), io::counted(totals.traces, "trace"), sim::kMaxSeconds));
  }
  return warnings;
}

void warn_if_cut_short(const sim::Parameters& parameters, const sim::Response& response,
                       Warnings& warnings) {
  constexpr int kOneKilohertz = 3;
  const double seconds = response.seconds.value_or(0), t30_s = parameters.t30_s[kOneKilohertz];
  if (seconds < 1 || !(t30_s > 2 * seconds)) return;
  warnings.push_back(
      fmt::format("with a T30 of {:.1f} s, responses of {:g} s end only {:.0f} dB down; make them "
                  "longer with response.seconds",
                  t30_s, seconds, 60 * seconds / t30_s));
}

Warnings warnings_of(Warnings of_job, const io::TraceTotals& totals) {
  std::ranges::move(trace_warnings(totals), std::back_inserter(of_job));
  return of_job;
}

Warnings warnings_of(const io::Dataset& dataset) {
  return warnings_of(dataset.provenance().warnings, dataset.totals());
}

}  // namespace echofield::workflows
