#pragma once

#include "sim/core/random.hpp"
#include "sim/trace/image_sources.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

/// The random numbers of one epoch of one unit.
ECHOFIELD_KERNEL Random epoch_random(const UnitView& unit, const Progress& progress) {
  return Random(unit.key)
      .stream(unit.first_receiver)
      .stream(progress.rounds)
      .stream(progress.epoch);
}

/// Follows every ray to the end of its unit's epoch. Each unit has `batch.most_emitted` places in
/// `rays`, of which at most `population` are in use.
void advance_rays(const Batch& batch, const ImageSourcesView& images, const TallyView& tally,
                  const Progress* progress, Ray* rays, int population);

}  // namespace echofield::sim
