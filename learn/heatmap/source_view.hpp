#pragma once

#include <array>
#include <vector>

#include "learn/heatmap/sketch.hpp"

namespace echofield::learn {

/// After how many diffuse bounces `Exposure::bounced` is taken.
inline constexpr std::array<int, 3> kBounces{1, 3, 10};

/// How a point lies to a source, from geometry alone.
struct Exposure {
  float straight_m = 0;
  float geodesic_m = 0;  ///< round walls; infinite where the plan has no way
  bool in_sight = false;
  /// The source's light after bounces between white walls in the plane, in 1/m. It tells how well
  /// the point's room is coupled to the source's.
  std::array<float, kBounces.size()> bounced{};
  float extent_m = 0;  ///< the mean distance from the point to the walls round it
  float wall_m = 0;    ///< and the least
};

struct SourceView {
  Vec3d source;
  int source_pixel = 0;
  std::vector<Exposure> pixels;  ///< meaningful where the map is inside
  Sketch sketch;
  std::optional<sim::Beam> beam{};  ///< through which the maps are heard
};

/// Enough for thousands of sources to be sketched in a minute or two.
inline constexpr std::int64_t kQuickSketchRays = 3000;
/// For a prediction: enough for the noise hardly to show, unless the plan needs many traces.
std::int64_t fine_sketch_rays(const FloorMap& map);

SourceView view_with(const Sketcher::Subject& subject, Sketch sketch);
/// Makes the sketch too.
SourceView view_source(const FloorMap& map, const sim::Geometry& geometry, Vec3d source,
                       std::int64_t sketch_rays = kQuickSketchRays,
                       std::optional<sim::Beam> beam = {},
                       sim::Definitions definitions = sim::Definitions::current);

}  // namespace echofield::learn
