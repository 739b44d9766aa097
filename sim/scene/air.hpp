#pragma once

namespace echofield::sim {

struct Air {
  bool absorption = true;  ///< ISO 9613-1
  double temperature_c = 20;
  double humidity_percent = 50;
};

double speed_of_sound_m_s(const Air& air);

/// ISO 9613-1, for a pure tone at sea-level pressure. Zero if `air.absorption` is off.
double air_attenuation_db_per_m(const Air& air, double frequency_hz);

}  // namespace echofield::sim
