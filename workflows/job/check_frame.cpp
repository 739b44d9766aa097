#include "workflows/job/check_frame.hpp"

#include <algorithm>

#include "workflows/job/faults.hpp"

namespace echofield::workflows {
namespace {

/// A room drawn in centimetres is within the limits of size, and its points, which are in metres,
/// would all stand in one corner of a hall a hundred times too large.
void check_not_centimetres(const io::JobFile& job, const Bounds& box,
                           const std::vector<io::Point>& sources) {
  constexpr double kTallerThanAnyRoomM = 180;
  if (!job.mesh || job.places.contains("scene.units") || box.size().z < kTallerThanAnyRoomM) return;
  if (std::ranges::all_of(sources, [&](const io::Point& source) {
        return holds(box, source.position_m * 100.0);
      })) {
    fail(job.place("scene.mesh"),
         fmt::format("in metres the room is {:g} m high; give units = \"cm\", which makes it {:g} "
                     "m, or units = \"m\" if it is meant",
                     box.size().z, box.size().z / 100));
  }
}

}  // namespace

void check_frame(const io::JobFile& job, const sim::Mesh& mesh, const io::Positions& positions,
                 Warnings& /*warnings*/) {
  check_not_centimetres(job, mesh.bounds(), positions.sources);
}

}  // namespace echofield::workflows
