#pragma once

#include <span>

#include "learn/localizer/binaural.hpp"

/// Azimuth from the time difference of arrival. Lags are in samples, within ±15, and positive when
/// the left ear leads.
namespace echofield::learn {

/// As in the VAST paper: the whole lag at which the ears correlate best, over the first 500 samples
/// of a response, or over all of a recording. Silence beyond the flight from 3 m is skipped.
int tdoa_lag(const Binaural& sound, bool is_impulse_response);

/// GCC-PHAT (Knapp and Carter 1976): the same with every frequency of the mean cross-spectrum
/// weighted alike, over all of the sound, and to an eighth of a sample.
double gcc_phat_lag(const Binaural& sound);

struct LagLine {
  double degrees_per_sample = 0;
  double offset_deg = 0;

  /// By least squares. With no spread in the lags, it is level.
  static LagLine fit(std::span<const double> lags, std::span<const double> azimuths_deg);
  double azimuth_deg(double lag) const;
};

}  // namespace echofield::learn
