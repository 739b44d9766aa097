#include "workflows/library/job/given_scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/hdf5/hdf5.hpp"
#include "io/sofa/directivity.hpp"
#include "io/sofa/sofa.hpp"
#include "io/text/text.hpp"
#include "sim/scene/separation.hpp"
#include "workflows/library/job/assign_materials.hpp"
#include "workflows/library/job/capsules.hpp"
#include "workflows/library/job/check_frame.hpp"
#include "workflows/library/job/faults.hpp"
#include "workflows/library/job/listed_positions.hpp"

namespace echofield::workflows {
namespace {

/// Lattice points over the scene's plan that a grid may have to try.
constexpr std::int64_t kMaxGridCandidates = 4 * io::kMaxPoints;

std::string describe(std::string_view role, const io::Point& point) {
  const auto [x, y, z] = point.position_m;
  return fmt::format("{} {} at ({}, {}, {})", role, io::quote(point.name), x, y, z);
}

std::vector<Vec3d> placed(std::string_view role, const std::vector<io::Point>& points,
                          const sim::Spaces& spaces, const Bounds& box) {
  std::vector<Vec3d> positions;
  for (const io::Point& point : points) {
    const sim::Placement placement = spaces.place(point.position_m);
    if (placement == sim::Placement::on_surface) {
      fail(point.place, describe(role, point) + " lies on a surface; it must be inside the room");
    }
    if (placement == sim::Placement::outside) {
      fail(
          point.place,
          fmt::format("{} is outside the room{}; the room spans x {:g} to {:g}, y {:g} to {:g} and "
                      "z {:g} to {:g} m",
                      describe(role, point),
                      spaces.outdoors() ? " (within a solid, or with no ground below it)"
                      : box.holds(point.position_m) ? " (or within a wall of it)"
                                                    : "",
                      box.low.x, box.high.x, box.low.y, box.high.y, box.low.z, box.high.z));
    }
    positions.push_back(point.position_m);
  }
  return positions;
}

/// Outdoors is air if points stand there. But one that is shut off from every point of the other
/// role is more likely to have missed the room, so it is left outside.
sim::Spaces air_of(const sim::Geometry& geometry, const sim::Scene& scene,
                   const io::Positions& positions, bool has_grid) {
  std::vector<Vec3d> points;
  for (const io::Point& source : positions.sources) points.push_back(source.position_m);
  for (std::size_t i = 0; i < positions.receivers.size() && !has_grid; ++i)
    points.push_back(positions.receivers[i].position_m);
  sim::Spaces spaces(geometry, points);
  if (!spaces.outdoors() || has_grid ||
      std::ranges::any_of(scene.materials, &sim::Material::transmits))
    return spaces;
  const auto any_outdoors = [&](const std::vector<io::Point>& role) {
    return std::ranges::any_of(role, [&](const io::Point& point) {
      return spaces.at(geometry.off_surfaces(point.position_m)) == spaces.outdoors();
    });
  };
  if (any_outdoors(positions.sources) == any_outdoors(positions.receivers)) return spaces;
  return sim::Spaces(geometry);
}

/// Whether each point is shut off from every source.
std::vector<bool> shut_off(std::span<const Vec3d> points, const sim::Geometry& geometry,
                           const sim::Spaces& spaces, const sim::Scene& scene) {
  std::vector<bool> shut(points.size());
  if (spaces.count() < 2 || std::ranges::any_of(scene.materials, &sim::Material::transmits))
    return shut;
  const auto space_of = [&](Vec3d point) { return spaces.at(geometry.off_surfaces(point)); };
  std::set<std::optional<int>> sounding;
  for (const Vec3d& source : scene.sources) sounding.insert(space_of(source));
  for (std::size_t i = 0; i < points.size(); ++i) shut[i] = !sounding.contains(space_of(points[i]));
  return shut;
}

/// The grid's points, but for any that a source stands on, or that no sound can reach.
std::vector<io::Point> grid_receivers(const io::JobFile& job, const sim::Grid& grid,
                                      const sim::Geometry& geometry, const sim::Spaces& spaces,
                                      const sim::Scene& scene) {
  const Bounds box = spaces.bounds();
  const std::string place = job.place("positions.grid");
  const auto too_many = [&] {
    fail(place, fmt::format("a spacing_m of {} gives too many receivers; the limit is {}",
                            grid.spacing_m, io::kMaxPoints));
  };
  if (sim::grid_span(grid, box.low.x, box.high.x).count() *
          sim::grid_span(grid, box.low.y, box.high.y).count() >
      kMaxGridCandidates) {
    too_many();
  }
  const std::vector<Vec3d> points = sim::grid_points(grid, geometry, spaces);
  std::vector<bool> taken = shut_off(points, geometry, spaces, scene);
  if (std::ranges::count(taken, false) > std::int64_t{io::kMaxPoints}) too_many();
  for (const sim::PointPair pair : sim::pairs_too_close(scene.sources, points))
    taken[pair.receiver] = true;
  std::vector<io::Point> receivers;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!taken[i]) receivers.push_back({io::point_name(false, receivers.size()), points[i], place});
  }
  if (receivers.empty()) {
    fail(place, fmt::format("no point of the grid is inside the room, {} m above its lowest point "
                            "(height_m) and {} m from every surface (margin_m)",
                            grid.height_m, grid.margin_m));
  }
  return receivers;
}

/// The job's angles take the place of the file's.
std::vector<sim::Orientation> orientations_of(const io::JobFile& job, bool sources,
                                              const std::vector<io::Point>& points) {
  const auto& keys = sources ? io::kSourceAngleKeys : io::kAngleKeys;
  using sim::Orientation;
  constexpr std::array kAngles{&Orientation::yaw_deg, &Orientation::pitch_deg,
                               &Orientation::roll_deg};
  std::vector<Orientation> all(points.size());
  std::ranges::transform(points, all.begin(), &io::Point::orientation);
  for (std::size_t angle = 0; angle < kAngles.size(); ++angle) {
    const std::vector<double>& given = (sources ? job.source_angles_deg : job.angles_deg)[angle];
    if (given.empty()) continue;
    if (given.size() != 1 && given.size() != all.size()) {
      fail(job.place(keys[angle]),
           fmt::format("{} has {} angles; give one, or one for each of the {} {}", keys[angle],
                       given.size(), all.size(), sources ? "sources" : "receivers"));
    }
    for (std::size_t i = 0; i < all.size(); ++i) all[i].*kAngles[angle] = given[i % given.size()];
  }
  if (std::ranges::none_of(all, &Orientation::is_turned)) all.clear();
  return all;
}

void check_fit_points(const io::JobFile& job, const io::Fit& fit, const sim::Scene& scene,
                      const sim::Spaces& spaces) {
  const Bounds box = scene.mesh.bounds();
  if (fit.source)
    placed("source", {{"fit.source", *fit.source, job.place("fit.source")}}, spaces, box);
  if (fit.receiver)
    placed("receiver", {{"fit.receiver", *fit.receiver, job.place("fit.receiver")}}, spaces, box);
  if (!sim::pairs_too_close(fit.source ? std::vector{*fit.source} : scene.sources,
                            fit.receiver ? std::vector{*fit.receiver} : scene.receivers)
           .empty())
    fail(job.place(fit.source ? "fit.source" : "fit.receiver"),
         "in [fit], a source is on top of a receiver");
}

}  // namespace

sim::Directivity load_directivity(const io::JobFile& job, const std::filesystem::path& path) {
  const auto lock = io::hdf5::lock();
  return sim::interpolate(io::read_directivity(existing(path, job, "source.directivity")));
}

sim::Hrtf load_hrtf(const io::JobFile& job) {
  const std::filesystem::path path =
      job.hrtf ? existing(*job.hrtf, job, "response.hrtf") : io::kemar_path();
  const auto lock = io::hdf5::lock();
  return sim::prepare_hrtf(io::read_sofa(path), job.settings.response.sample_rate);
}

GivenScene load_given_scene(const io::JobFile& job) {
  GivenScene given;
  auto& [scene, positions, warnings] = given;
  scene.mesh = job.mesh ? io::read_mesh(existing(*job.mesh, job, "scene.mesh"), job.mesh_options)
                        : sim::shoebox_mesh(job.shoebox_m.value_or(Vec3d{}));
  scene.materials = assign_materials(job, scene.mesh, warnings);
  positions = listed_positions(job, warnings);

  const sim::Geometry geometry(scene.mesh);
  const Bounds box = scene.mesh.bounds();
  check_frame(job, scene.mesh, positions, warnings);
  const sim::Spaces spaces = air_of(geometry, scene, positions, job.grid.has_value());
  scene.sources = placed("source", positions.sources, spaces, box);
  if (job.grid) positions.receivers = grid_receivers(job, *job.grid, geometry, spaces, scene);
  if (std::ssize(positions.sources) * std::ssize(positions.receivers) > kMaxSceneResponses) {
    fail(job.name,
         fmt::format("{} sources and {} receivers make more than {} responses, the limit",
                     positions.sources.size(), positions.receivers.size(), kMaxSceneResponses));
  }
  scene.receivers = placed("receiver", positions.receivers, spaces, box);
  const auto shut =
      job.grid ? std::vector<bool>() : shut_off(scene.receivers, geometry, spaces, scene);
  if (const auto first = std::ranges::find(shut, true); first != shut.end()) {
    const io::Point& receiver = positions.receivers[first - shut.begin()];
    warnings.push_back(fmt::format(
        "{}: {} is shut off from every source, so its rows are silent ({} of {} receivers are)",
        receiver.place, describe("receiver", receiver), std::ranges::count(shut, true),
        shut.size()));
  }
  scene.orientations = orientations_of(job, false, positions.receivers);
  scene.source_orientations = orientations_of(job, true, positions.sources);
  if (const auto pairs = sim::pairs_too_close(scene.sources, scene.receivers); !pairs.empty()) {
    const io::Point& source = positions.sources[pairs.front().source];
    const io::Point& receiver = positions.receivers[pairs.front().receiver];
    fail(receiver.place,
         fmt::format(
             "{} is on top of {} ({}): they are {:.6g} cm apart, and must be at least {} cm",
             describe("receiver", receiver), describe("source", source), source.place,
             100 * norm(source.position_m - receiver.position_m), 100 * sim::kMinSeparationM));
  }
  check_capsules(scene, job.settings.response, job.place("response.capsules"));
  if (job.fit) check_fit_points(job, *job.fit, scene, spaces);
  return given;
}

}  // namespace echofield::workflows
