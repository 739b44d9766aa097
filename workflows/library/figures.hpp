#pragma once

#include <string_view>

#include "sim/analysis/analysis.hpp"
#include "sim/core/warnings.hpp"

/// An analysis, as every interface reports it.
namespace echofield::workflows {

struct AnalysedParameter {
  std::string_view name;
  std::string_view unit;
  int decimals;  ///< in a table for reading
  sim::Figure sim::BandAnalysis::*figure;
};

inline constexpr AnalysedParameter kAnalysedParameters[] = {
    {"T20", "s", 3, &sim::BandAnalysis::t20_s},   {"T30", "s", 3, &sim::BandAnalysis::t30_s},
    {"EDT", "s", 3, &sim::BandAnalysis::edt_s},   {"C50", "dB", 1, &sim::BandAnalysis::c50_db},
    {"C80", "dB", 1, &sim::BandAnalysis::c80_db}, {"D50", "", 3, &sim::BandAnalysis::d50},
    {"DRR", "dB", 1, &sim::BandAnalysis::drr_db}};

/// "no T20, T30 at 125, 250 Hz: ...", for each reason and set of parameters that it touches.
Warnings missing_figures(const sim::Analysis& analysis);

}  // namespace echofield::workflows
