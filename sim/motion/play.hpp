#pragma once

#include <span>
#include <vector>

#include "sim/echogram/echograms.hpp"
#include "sim/motion/motion.hpp"

namespace echofield::sim {

/// The samples in each channel of what `play` returns: the sound's, and those of the longest decay.
std::int64_t played_length(std::int64_t dry_samples, const Echograms& echograms,
                           const Response& response);

/// What the receiver hears of a dry sound, as channels × samples. There is an echogram for each
/// stop.
std::vector<float> play(std::span<const float> dry, const Motion& motion,
                        const Echograms& echograms, const Response& response);

}  // namespace echofield::sim
