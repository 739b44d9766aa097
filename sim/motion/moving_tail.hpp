#pragma once

#include "sim/echogram/echograms.hpp"
#include "sim/motion/motion.hpp"
#include "sim/motion/recording.hpp"

namespace echofield::sim {

/// Adds the sound that comes by the tail, `taps` long, which fades from stop to stop. There is an
/// echogram for each of two stops or more.
void play_moving_tail(std::span<const float> dry, const Motion& motion, const Echograms& echograms,
                      Response response, std::int64_t taps, Recording& recording);

}  // namespace echofield::sim
