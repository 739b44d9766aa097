#include "workflows/library/job/probes.hpp"

#include <algorithm>

#include "sim/core/error.hpp"

namespace echofield::workflows {

void place_probes(sim::Scene& scene, const sim::Geometry& geometry, const sim::Spaces& spaces) {
  constexpr int kTriesAtEachClearance = 500, kMostTries = 200'000;
  const auto [sources, receivers] = geometry.is_box() ? std::pair(1, 4) : std::pair(2, 24);
  const Bounds box = spaces.bounds();
  double clearance_m = min(0.5, min(box.size().x, min(box.size().y, box.size().z)) / 5);
  std::vector<std::pair<std::optional<int>, Vec3d>> points;
  for (int index = 1; std::ssize(points) < sources + receivers; ++index) {
    if (index > kMostTries) throw InputError("the mesh has no air to stand in, indoors or out");
    if (index % kTriesAtEachClearance == 0) clearance_m /= 2;
    // Roberts's additive sequence.
    const auto along = [&](int axis, double step) {
      return box.low[axis] + box.size()[axis] * std::fmod(0.5 + index * step, 1);
    };
    const Vec3d point{along(0, 0.8191725133961645), along(1, 0.6710436067037893),
                      along(2, 0.5497004779019703)};
    if (spaces.place(point) == sim::Placement::inside && geometry.clearance_m(point) > clearance_m)
      points.emplace_back(spaces.at(point), point);
  }
  const auto company = [&](const auto& point) {
    return std::ranges::count_if(points,
                                 [&](const auto& other) { return other.first == point.first; });
  };
  const std::optional<int> largest = std::ranges::max(points, {}, company).first;
  scene.sources.clear();
  scene.receivers.clear();
  for (const auto& [space, point] : points)
    (space == largest && std::ssize(scene.sources) < sources ? scene.sources : scene.receivers)
        .push_back(point);
}

}  // namespace echofield::workflows
