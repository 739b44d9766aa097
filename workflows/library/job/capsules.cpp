#include "workflows/library/job/capsules.hpp"

#include "sim/scene/separation.hpp"
#include "workflows/library/job/faults.hpp"

namespace echofield::workflows {

void check_capsules(const sim::Geometry& geometry, const sim::Response& response, Vec3d receiver,
                    const sim::Orientation& orientation, const std::string& place) {
  const sim::Axes<double> axes = orientation.axes();
  const Vec3d centre = geometry.off_surfaces(receiver);
  for (std::size_t i = 0; i < response.capsules.size(); ++i) {
    const Vec3d offset = axes.in_room(response.capsules[i].position_m.as<double>());
    // A capsule may lie on a surface, as a boundary microphone does.
    const double free_m = norm(offset) - 4 * geometry.standoff_m();
    if (free_m <= 0 || geometry.distance_m(centre, normalized(offset)) >= free_m) continue;
    const Vec3d at = receiver + offset;
    fail(place, fmt::format("capsule {} (counted from 0) of the array at ({:g}, {:g}, {:g}) is at "
                            "({:.3f}, {:.3f}, {:.3f}), outside the room or behind a surface",
                            i, receiver.x, receiver.y, receiver.z, at.x, at.y, at.z));
  }
}

void check_capsules(const sim::Geometry& geometry, const sim::Scene& scene,
                    const sim::Response& response, const std::string& place) {
  if (response.capsules.empty()) return;
  std::vector<Vec3d> capsules;
  for (std::int64_t i = 0; i < std::ssize(scene.receivers); ++i) {
    check_capsules(geometry, response, scene.receivers[i], scene.orientation(i), place);
    const sim::Axes<double> axes = scene.orientation(i).axes();
    for (const sim::Capsule& capsule : response.capsules)
      capsules.push_back(scene.receivers[i] + axes.in_room(capsule.position_m.as<double>()));
  }
  for (const sim::PointPair pair : sim::pairs_too_close(scene.sources, capsules)) {
    const Vec3d at = capsules[pair.receiver];
    fail(place, fmt::format("the capsule at ({:.3f}, {:.3f}, {:.3f}) is within {:g} cm of a source",
                            at.x, at.y, at.z, 100 * sim::kMinSeparationM));
  }
}

}  // namespace echofield::workflows
