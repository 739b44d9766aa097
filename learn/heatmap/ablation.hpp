#pragma once

#include "learn/heatmap/features.hpp"
#include "sim/core/random.hpp"

/// The paper's two ablations, for a model whose inputs are computed from the walls and the sound.
namespace echofield::learn {

/// Stands for a reference that is withheld: in every band, direct sound 5 dB below a tail that
/// decays in 0.6 s.
const ReferenceSound& typical_sound();

struct NoisyPlan {
  FloorMap map;
  SourceView view;

  /// The reference, lying to the source as its pixel now does.
  Reference moved(Reference reference) const;
};

/// FloormapNoise. Ten shifts are drawn, of up to 1.5 m along each axis, and each pixel takes all
/// that follows from the walls from one of the ten shifted plans. The floor's outline, the room
/// heights and straight distances stay.
NoisyPlan scatter_walls(const FloorMap& map, const SourceView& view, Random random);

}  // namespace echofield::learn
