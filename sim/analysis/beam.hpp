#pragma once

#include <span>
#include <vector>

#include "sim/core/parameters.hpp"
#include "sim/echogram/echograms.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// A level, second-order max-rE beam, with unit gain on its axis.
struct Beam {
  static constexpr int kOrder = 2;

  double azimuth_deg = 0;

  static Beam along(Vec3d axis) { return {std::atan2(axis.y, axis.x) * 180 / kPi}; }
  Vec3d axis() const;
  /// For sound that comes from this unit vector.
  double amplitude(Vec3d direction) const;

  /// Takes an ambisonic response of kOrder or more, as channels × `length`, from a receiver that is
  /// turned so.
  std::vector<float> signal(std::span<const float> samples, std::size_t length,
                            const Orientation& orientation = {}) const;
  /// The parameters of each echogram, as the beam hears it.
  std::vector<Parameters> measure(const Echograms& echograms,
                                  Definitions definitions = Definitions::current) const;
};

}  // namespace echofield::sim
