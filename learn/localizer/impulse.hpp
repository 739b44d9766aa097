#pragma once

#include "learn/localizer/binaural.hpp"

namespace echofield::learn {

/// With silence in place of what comes 20 ms and more before its main sound, if that is only clicks
/// and noise. The main sound is that with the most energy, and begins where no pause of 20 ms parts
/// it from anything within 14 dB of its peak.
Binaural without_stray_sounds(Binaural sound);

/// Whether it is one sharp sound and its decay, as opposed to a sound that goes on or a piece of
/// one.
bool is_impulse_response(const Binaural& sound);

}  // namespace echofield::learn
