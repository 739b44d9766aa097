#pragma once

#include "sim/core/device.hpp"
#include "sim/head/body.hpp"
#include "sim/render/pulse.hpp"
#include "sim/render/rows.hpp"

namespace echofield::sim {

/// Renders the exact paths at the ears of a head, or the microphones of another body. Each path's
/// pulse goes through a mix of the head's three nearest impulse responses, at the same mix of their
/// delays.
class EarRenderer {
 public:
  EarRenderer(int sample_rate, const Body& body);
  /// How many samples after its delay a path can last.
  int reach() const { return latest_delay_ + filters_.filter[0].reach + taps_ + 2; }
  /// No row's `paths_end` is past `end`.
  void render(const RenderRows& rows, Paths paths, int end);

  /// Where a pulse's samples lie in the response.
  struct Stretch {
    std::int32_t from, to;
  };

 private:
  int taps_;
  int latest_delay_;
  DeviceArray<float> table_{"sim::pulse_table"};
  PulseFilters filters_;
  DeviceArray<SphereTriangle> triangles_{"sim::head_triangles"};
  DeviceArray<std::int32_t> starts_{"sim::head_starts"};
  DeviceArray<Vec3f> axes_{"sim::ear_axes"};
  DeviceArray<float> samples_{"sim::hrirs"};
  DeviceArray<float> delays_;
  DeviceArray<Stretch> stretches_{"sim::ear_stretches"};
  DeviceArray<Lanes> shapes_{"sim::ear_shapes"};
  DeviceArray<float> mixes_{"sim::ear_mixes"};
};

}  // namespace echofield::sim
