#pragma once

#include "sim/settings.hpp"

namespace echofield::sim {

double speed_of_sound_m_s(const Air& air);

/// ISO 9613-1, for a pure tone at sea-level pressure. Zero if `air.absorption` is off.
double air_attenuation_db_per_m(const Air& air, double frequency_hz);

}  // namespace echofield::sim
