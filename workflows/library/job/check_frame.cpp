#include "workflows/library/job/check_frame.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/mesh/frame.hpp"
#include "io/text/text.hpp"
#include "workflows/library/job/faults.hpp"

namespace echofield::workflows {
namespace {

/// A room drawn in centimetres is within the limits of size, and its points, which are in metres,
/// would all stand in one corner of a hall a hundred times too large.
void check_not_centimetres(const io::JobFile& job, const Bounds& box,
                           const std::vector<io::Point>& sources) {
  constexpr double kTallerThanAnyRoomM = 180;
  if (job.places.contains("scene.units") || box.size().z < kTallerThanAnyRoomM) return;
  if (std::ranges::all_of(
          sources, [&](const io::Point& source) { return box.holds(source.position_m * 100.0); })) {
    fail(job.place("scene.mesh"),
         fmt::format("in metres the room is {:g} m high; give units = \"cm\", which makes it {:g} "
                     "m, or units = \"m\" if it is meant",
                     box.size().z, box.size().z / 100));
  }
}

}  // namespace

void check_frame(const io::JobFile& job, const sim::Mesh& mesh, const io::Positions& positions,
                 Warnings& warnings) {
  if (!job.mesh) return;
  const Bounds box = mesh.bounds();
  check_not_centimetres(job, box, positions.sources);
  io::MeshFrame given = job.mesh_options.frame;
  if (!job.places.contains("scene.units")) given.units.clear();
  if (!job.places.contains("scene.up")) given.up.clear();
  const Warnings doubts = io::frame_warnings(mesh, *job.mesh, given);
  warnings.insert(warnings.end(), doubts.begin(), doubts.end());

  // Such a point is about to be refused, and its message would hide the likely cause.
  const auto is_outside = [&](const io::Point& point) { return !box.holds(point.position_m); };
  for (const auto* points : {&positions.sources, &positions.receivers}) {
    const auto point = std::ranges::find_if(*points, is_outside);
    if (doubts.empty() || point == points->end() || !given.up.empty() || !given.units.empty())
      continue;
    fail(point->place, fmt::format("{} is outside the room, perhaps for this reason: {}",
                                   io::quote(point->name), fmt::join(doubts, "; ")));
  }
}

}  // namespace echofield::workflows
