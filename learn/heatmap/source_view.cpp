#include "learn/heatmap/source_view.hpp"

#include <algorithm>
#include <cmath>

#include "sim/scene/settings.hpp"

namespace echofield::learn {
namespace {

/// A multiple of eight, set off the axes, so that flips and quarter turns map them onto each other.
constexpr int kRays = 32;
constexpr int kMaxRaySteps = 80;

using Walk = std::array<std::uint8_t, kMaxRaySteps>;

/// For each direction, the steps to side neighbours that follow a line from a pixel's centre.
std::array<Walk, kRays> make_walks() {
  std::array<Walk, kRays> walks{};
  for (int ray = 0; ray < kRays; ++ray) {
    const double x = std::cos(2 * kPi * (ray + 0.5) / kRays);
    const double y = std::sin(2 * kPi * (ray + 0.5) / kRays);
    double next_column = 0.5;
    double next_row = 0.5;
    for (std::uint8_t& step : walks[ray]) {
      if (next_column * std::abs(y) < next_row * std::abs(x)) {
        step = x > 0 ? 0 : 4;
        ++next_column;
      } else {
        step = y > 0 ? 2 : 6;
        ++next_row;
      }
    }
  }
  return walks;
}

/// For each pixel inside, where each of its rays meets a wall.
std::vector<std::array<int, kRays>> ray_ends(const FloorMap& map) {
  static const std::array<Walk, kRays> walks = make_walks();
  std::vector<std::array<int, kRays>> ends(map.grid.size());
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    for (int ray = 0; ray < kRays; ++ray) {
      int at = pixel;
      for (const int step : walks[ray]) {
        if (!map.linked(at, step)) break;
        at = map.neighbour(at, step);
      }
      ends[pixel][ray] = at;
    }
  }
  return ends;
}

void add_distances(const FloorMap& map, const sim::Geometry& geometry, SourceView& view) {
  std::vector<float> geodesics_m(map.grid.size(), HUGE_VALF);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    Exposure& exposure = view.pixels[pixel];
    exposure.straight_m = static_cast<float>(norm(map.centre(pixel) - view.source));
    exposure.in_sight = exposure.straight_m < map.clearance_m[pixel] ||
                        geometry.visible(view.source, map.centre(pixel));
    if (exposure.in_sight || pixel == view.source_pixel) geodesics_m[pixel] = exposure.straight_m;
  }
  spread_distances(map, geodesics_m);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    view.pixels[pixel].geodesic_m = geodesics_m[pixel];
  }
}

void add_bounces(const FloorMap& map, SourceView& view) {
  const auto ends = ray_ends(map);
  std::vector<float> light(map.grid.size());
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    Exposure& exposure = view.pixels[pixel];
    if (exposure.in_sight) light[pixel] = 1 / (exposure.straight_m + 0.5F);
    const Vec3d centre = map.centre(pixel);
    double sum_m = 0;
    double least_m = HUGE_VAL;
    for (const int end : ends[pixel]) {
      const double distance_m = norm(map.centre(end) - centre);
      sum_m += distance_m;
      least_m = min(least_m, distance_m);
    }
    exposure.wall_m = static_cast<float>(least_m + kPixelM / 2);
    exposure.extent_m = static_cast<float>(sum_m / kRays + kPixelM / 2);
  }
  std::vector<float> next(light.size());
  for (int bounce = 1, kept = 0; bounce <= kBounces.back(); ++bounce) {
    for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
      if (!map.inside[pixel]) continue;
      float sum = 0;
      for (const int end : ends[pixel]) sum += light[end];
      next[pixel] = sum / kRays;
      view.pixels[pixel].bounced[kept] = next[pixel];
    }
    light.swap(next);
    if (bounce == kBounces[kept]) ++kept;
  }
}

}  // namespace

std::int64_t fine_sketch_rays(const FloorMap& map) {
  const std::int64_t traces =
      divide_up<std::int64_t>(std::ranges::count(map.inside, 1), sim::kMaxUnitReceivers);
  return max(kQuickSketchRays, 60'000 / max<std::int64_t>(traces, 1));
}

SourceView view_with(const Sketcher::Subject& subject, Sketch sketch) {
  const auto& [map, geometry, source, beam] = subject;
  SourceView view{source, anchor_pixel(map, geometry, source),
                  std::vector<Exposure>(map.grid.size()), std::move(sketch), beam};
  add_distances(map, geometry, view);
  add_bounces(map, view);
  return view;
}

SourceView view_source(const FloorMap& map, const sim::Geometry& geometry, Vec3d source,
                       std::int64_t sketch_rays, std::optional<sim::Beam> beam,
                       sim::Definitions definitions) {
  return view_with({map, geometry, source, beam},
                   sketch_room(map, geometry, source, sketch_rays, beam, definitions));
}

}  // namespace echofield::learn
