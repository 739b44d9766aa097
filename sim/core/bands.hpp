#pragma once

#include <array>

namespace echofield {

/// Octaves from 125 Hz to 16 kHz. The outer ones continue to 0 Hz and to Nyquist.
inline constexpr int kBands = 8;
/// Parameters are reported from 125 Hz to 4 kHz.
inline constexpr int kReportedBands = 6;

constexpr double band_centre_hz(int band) { return 125.0 * (1 << band); }

using BandValues = std::array<double, kBands>;

}  // namespace echofield
