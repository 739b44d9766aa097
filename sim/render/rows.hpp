#pragma once

#include "sim/echogram/layout.hpp"
#include "sim/scene/capsule.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// The paths that one pass renders.
enum class Paths {
  reflected,   ///< they are written over the samples up to `paths_end`
  unreflected  ///< they are added
};
ECHOFIELD_KERNEL bool is_among(const StoredPath& path, Paths paths) {
  return (path.reflections > 0) == (paths == Paths::reflected);
}

/// One response to render.
struct RenderRow {
  EchogramView echogram;
  float* samples;  ///< channels × length
  std::int32_t length;
  std::int32_t paths_end;    ///< no path reaches this sample: `length`, or a multiple of kLanes
  std::int32_t frames;       ///< of the tail's noise; a multiple of kLanes
  std::int64_t first_frame;  ///< among those of all rows
  std::int64_t first_path;
  Axes<float> axes;  ///< of the receiver
};

struct RenderRows {
  const RenderRow* rows;
  int count;
  int channels;
  int frame_size;  ///< samples; a power of two
  float samples_per_ms;
  std::int64_t frames, paths;  ///< in all
  ArrayView array;
  bool any_is_directed;  ///< see StoredEnds

  /// The last row for which `first(row)` is at most `index`.
  template <class First>
  ECHOFIELD_KERNEL int row_holding(std::int64_t index, First first) const {
    int low = 0;
    for (int high = count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (first(rows[middle]) <= index ? low : high) = middle;
    }
    return low;
  }
  ECHOFIELD_KERNEL int row_of_frame(std::int64_t frame) const {
    return row_holding(frame, [](const RenderRow& row) { return row.first_frame; });
  }
  ECHOFIELD_KERNEL int row_of_path(std::int64_t path) const {
    return row_holding(path, [](const RenderRow& row) { return row.first_path; });
  }
};

/// The first `count` lanes, which may be all.
ECHOFIELD_KERNEL void store_some(Lanes values, float* to, int count) {
  if (count >= kLanes) return values.store(to);
  for (int lane = 0; lane < count; ++lane) to[lane] = values[lane];
}
ECHOFIELD_KERNEL Lanes load_some(const float* from, int count) {
  if (count >= kLanes) return Lanes::load(from);
  Lanes values = 0;
  for (int lane = 0; lane < count; ++lane) values.set(lane, from[lane]);
  return values;
}

}  // namespace echofield::sim
