#pragma once

#include "sim/core/device.hpp"
#include "sim/render/pulse.hpp"
#include "sim/render/rows.hpp"

namespace echofield::sim {

/// Renders the exact paths, in mono or ambisonics, or at an array.
class EarlyRenderer {
 public:
  explicit EarlyRenderer(int sample_rate);
  /// Adds to the rows' samples. No path is later than `last_sample`.
  void render(const RenderRows& rows, int last_sample);

 private:
  PulseFilters filters_{};
  DeviceArray<float> table_{"sim::pulse_table"};
  DeviceArray<Pulse> pulses_{"sim::pulses"};
};

}  // namespace echofield::sim
