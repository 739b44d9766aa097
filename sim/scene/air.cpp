#include "sim/scene/air.hpp"

#include <cmath>

namespace echofield::sim {
namespace {

constexpr double kZeroCelsiusK = 273.15;
constexpr double kReferenceK = 293.15;

}  // namespace

double speed_of_sound_m_s(const Air& air) {
  return 343.2 * std::sqrt((air.temperature_c + kZeroCelsiusK) / kReferenceK);
}

double air_attenuation_db_per_m(const Air& air, double frequency_hz) {
  if (!air.absorption) return 0;
  constexpr double kTriplePointK = 273.16;
  const double kelvin = air.temperature_c + kZeroCelsiusK;
  const double relative = kelvin / kReferenceK;
  const double vapour_percent =
      air.humidity_percent *
      std::pow(10, 4.6151 - 6.8346 * std::pow(kTriplePointK / kelvin, 1.261));
  const double oxygen_hz =
      24 + 4.04e4 * vapour_percent * (0.02 + vapour_percent) / (0.391 + vapour_percent);
  const double nitrogen_hz =
      (9 + 280 * vapour_percent * std::exp(-4.17 * (1 / std::cbrt(relative) - 1))) /
      std::sqrt(relative);
  const double squared = frequency_hz * frequency_hz;
  const double relaxation =
      0.01275 * std::exp(-2239.1 / kelvin) / (oxygen_hz + squared / oxygen_hz) +
      0.1068 * std::exp(-3352 / kelvin) / (nitrogen_hz + squared / nitrogen_hz);
  return 8.686 * squared * (1.84e-11 * std::sqrt(relative) + relaxation * std::pow(relative, -2.5));
}

}  // namespace echofield::sim
