#pragma once

#include "sim/core/device.hpp"
#include "sim/render/pulse.hpp"
#include "sim/render/rows.hpp"

namespace echofield::sim {

/// Renders the exact paths, in mono or ambisonics, or at an array.
class EarlyRenderer {
 public:
  explicit EarlyRenderer(int sample_rate) : filters_(tabulate_pulse_filters(sample_rate, table_)) {}
  /// How many samples after its delay a path can last.
  int reach(const ArrayView& array) const;
  /// The reflected paths come first. No row's `paths_end` is past `end`.
  void render(const RenderRows& rows, Paths paths, int end);

 private:
  DeviceArray<float> table_{"sim::pulse_table"};
  PulseFilters filters_;
  DeviceArray<Pulse> pulses_{"sim::pulses"};
};

}  // namespace echofield::sim
