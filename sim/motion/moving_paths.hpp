#pragma once

#include "sim/echogram/echograms.hpp"
#include "sim/motion/motion.hpp"
#include "sim/motion/recording.hpp"

namespace echofield::sim {

/// Adds the sound that comes by the exact paths, each with its own Doppler shift. There is an
/// echogram for each of two stops or more.
///
/// A path's colour and direction at one stop fade in from the stop before and out towards the next.
/// Its delay follows the motion meanwhile, so the two sounds that overlap are in phase.
void play_moving_paths(std::span<const float> dry, const Motion& motion, const Echograms& echograms,
                       const Response& response, Recording& recording);

}  // namespace echofield::sim
