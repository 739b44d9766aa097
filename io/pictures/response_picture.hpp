#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "sim/analysis/analysis.hpp"

namespace echofield::io {

/// One channel's waveform above its decay curves by octave.
void draw_response(const std::filesystem::path& path, const std::string& title,
                   std::span<const float> samples, double sample_rate,
                   const sim::Analysis& analysis);

}  // namespace echofield::io
