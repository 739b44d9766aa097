#pragma once

#include "sim/core/device.hpp"
#include "sim/render/rows.hpp"

namespace echofield::sim {

/// Renders the exact paths. Each is an impulse at its fractional delay, coloured by zero-phase
/// low-pass filters at the band edges: the top band's amplitude, plus the step at each edge.
class EarlyRenderer {
 public:
  /// A windowed sinc, tabulated at `phases` + 1 delays from 0 to 1 sample.
  struct Filter {
    std::int32_t offset, row_size;  ///< in the table
    std::int32_t reach;             ///< samples either side of the delay
    std::int32_t phases;
  };
  /// Filter b passes bands 0 to b; the last passes everything.
  struct Filters {
    Filter filter[kBands];
    int count;
    const float* table;
  };
  struct Pulse {
    Bands steps;  ///< the amplitude of each filter
    Vec3f direction;
    float fraction;
    std::int32_t sample, reach;
  };

  explicit EarlyRenderer(int sample_rate);
  /// Adds to the rows' samples. No path is later than `last_sample`.
  void render(const RenderRows& rows, int last_sample);

 private:
  Filters filters_{};
  DeviceArray<float> table_{"sim::pulse_table"};
  DeviceArray<Pulse> pulses_{"sim::pulses"};
};

}  // namespace echofield::sim
