#pragma once

#include <vector>

#include "sim/source/directivity_view.hpp"

namespace echofield::sim {

/// How a source radiates. In each band its loudest direction has amplitude 1.
struct Directivity {
  std::vector<Bands> amplitudes;  ///< as DirectivityView has them
};

/// |share + (1 - share) cos θ|: a share of 1/2 is the cardioid, and 0 the figure of eight.
Directivity cardioid_family(double omni_share);

/// A smooth model of a talker, whose voice narrows as it rises.
Directivity talker();

/// Energies in some directions of the source's own axes. There is at least one, and no band is
/// silent in all.
struct MeasuredDirectivity {
  std::vector<Vec3d> directions;
  std::vector<BandValues> energies;
};
Directivity interpolate(const MeasuredDirectivity& measured);

}  // namespace echofield::sim
