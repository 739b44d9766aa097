#pragma once

#include "sim/core/device.hpp"
#include "sim/core/random.hpp"
#include "sim/trace/batch.hpp"

namespace echofield::sim {

/// The random numbers of a trace's present epoch.
ECHOFIELD_KERNEL Random epoch_random(const UnitView& unit) {
  return Random(unit.key)
      .stream(unit.first_receiver)
      .stream(unit.progress->outcome.rounds)
      .stream(unit.progress->epoch);
}

/// How far one launch takes its traces.
struct Stint {
  int team_width;
  /// The traces pause when fewer than this many are left, so that the host can add more.
  int fewest_traces;
  std::int64_t most_segments;  ///< of each trace
};

/// Gives each trace a team, which follows its rays, measures its parameters and ends it when they
/// have converged. Where a trace pauses has no effect on its bits.
class RayTracing {
 public:
  RayTracing(Horizon horizon, Definitions definitions)
      : horizon_(horizon), definitions_(definitions) {}

  void start(const Batch& batch, const Stint& stint);
  /// Waits for the launch. By trace.
  std::vector<Outcome> outcomes() const { return outcomes_.to_host(); }

 private:
  Horizon horizon_;
  Definitions definitions_;
  DeviceArray<Outcome> outcomes_{"sim::outcomes"};
  DeviceArray<std::int64_t> ended_{"sim::traces_ended", 1};
};

}  // namespace echofield::sim
