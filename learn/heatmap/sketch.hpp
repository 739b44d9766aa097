#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "learn/heatmap/heatmap.hpp"
#include "sim/analysis/beam.hpp"

namespace echofield::learn {

/// A sketch is a quick simulation of a room in which every surface has one of these absorptions. It
/// tells the network what the geometry alone does, which it would otherwise have to learn from
/// pixels.
inline constexpr std::array<double, 4> kSketchAbsorptions{0.05, 0.11, 0.24, 0.5};

/// Normalised figures by absorption, then quantity; all defined.
struct Sketched {
  std::array<std::array<float, kQuantities.size()>, kSketchAbsorptions.size()> figures{};
  /// What diffraction adds to C50 and DRR, by band.
  std::array<float, kReportedBands> bent_c50{}, bent_drr{};

  /// `place` counts along the absorptions, and may lie between them or a little outside.
  float at(float place, int quantity) const;
  /// The place at which the decay is like one with these normalised times.
  float place_of(float t30, float edt) const;
};

struct Sketch {
  std::vector<Sketched> centres;  ///< by pixel, as a microphone there would have it
  std::vector<Sketched> pooled;   ///< by pixel, as a heatmap would
  std::vector<Sketched> aimed;    ///< likewise through a beam; empty without one
  double leaked_share = 0;        ///< of the energy, with the usual absorption
};

Sketch sketch_room(const FloorMap& map, const sim::Geometry& geometry, Vec3d source,
                   std::int64_t rays, std::optional<sim::Beam> beam = {},
                   sim::Definitions definitions = sim::Definitions::current);

}  // namespace echofield::learn
