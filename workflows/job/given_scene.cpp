#include "workflows/job/given_scene.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/materials/materials.hpp"
#include "io/sofa/sofa.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "sim/geometry/geometry.hpp"
#include "sim/scene/separation.hpp"

namespace echofield::workflows {
namespace {

/// Lattice points over the scene's plan that a grid may have to try.
constexpr std::int64_t kMaxGridCandidates = 4 * io::kMaxPoints;

[[noreturn]] void fail(const std::string& place, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", place, cause));
}

/// Says which key named a file that is not there.
const std::filesystem::path& existing(const std::filesystem::path& path, const io::JobFile& job,
                                      const std::string& key) {
  if (std::error_code error; !exists(path, error) && !error) {
    fail(job.place(key), fmt::format("{} names {}, but there is no such file", key, path.string()));
  }
  return path;
}

/// Finds materials by name: exactly, or else whatever the letter case.
class MaterialIndex {
 public:
  explicit MaterialIndex(const std::vector<sim::Material>& materials) {
    for (const sim::Material& material : materials) {
      by_name_.emplace(io::lower_case(material.name), &material);
    }
  }

  const sim::Material* find(std::string_view name) const {
    const auto [first, end] = by_name_.equal_range(io::lower_case(name));
    for (auto entry = first; entry != end; ++entry) {
      if (entry->second->name == name) return entry->second;
    }
    return first != end && std::next(first) == end ? first->second : nullptr;
  }

 private:
  std::multimap<std::string, const sim::Material*> by_name_;
};

[[noreturn]] void refuse_surface(const io::JobFile& job, const std::string& surface,
                                 const std::vector<sim::Material>& table) {
  const std::string what = fmt::format(
      "{} of {}", surface.empty() ? "the unnamed surface" : "the surface " + io::quote(surface),
      job.mesh ? job.mesh->string() : "the shoebox");
  if (!job.materials_file) {
    fail(job.place(job.mesh ? "scene.mesh" : "scene.shoebox"),
         fmt::format("{} has no material; name a table in scene.materials, or give it or "
                     "\"default\" in a section [materials]",
                     what));
  }
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const sim::Material& material : table) names.push_back(material.name);
  fail(job.materials_file->string(),
       fmt::format("{} has no material{}; add a row for it, or a row \"default\"", what,
                   io::suggest(surface, names)));
}

std::vector<sim::Material> assign_materials(const io::JobFile& job, const sim::Mesh& mesh) {
  std::vector<sim::Material> table;
  if (job.materials_file) {
    table = io::read_materials(existing(*job.materials_file, job, "scene.materials"));
  }
  const MaterialIndex in_job(job.materials);
  const MaterialIndex in_table(table);

  // A misspelt surface would otherwise take the default without a word.
  std::vector<bool> used(job.materials.size());
  for (const std::string& surface : mesh.surfaces) {
    if (const sim::Material* found = in_job.find(surface))
      used[found - job.materials.data()] = true;
  }
  for (std::size_t i = 0; i < used.size(); ++i) {
    const std::string& name = job.materials[i].name;
    if (used[i] || io::lower_case(name) == io::kDefaultMaterial) continue;
    fail(job.place("materials." + name),
         fmt::format("the room has no surface {}{}", io::quote(name),
                     io::suggest(name, mesh.surfaces)));
  }

  std::vector<sim::Material> materials;
  for (const std::string& surface : mesh.surfaces) {
    const std::array choices{in_job.find(surface), in_table.find(surface),
                             in_job.find(io::kDefaultMaterial),
                             in_table.find(io::kDefaultMaterial)};
    const auto found =
        std::ranges::find_if(choices, [](auto* choice) { return choice != nullptr; });
    if (found == choices.end()) refuse_surface(job, surface, table);
    materials.push_back(**found);
  }
  return materials;
}

bool holds(const Bounds& box, Vec3d point) {
  Bounds wider = box;
  wider.include(point);
  return wider.low == box.low && wider.high == box.high;
}

std::string describe(std::string_view role, const io::Point& point) {
  const auto [x, y, z] = point.position_m;
  return fmt::format("{} {} at ({}, {}, {})", role, io::quote(point.name), x, y, z);
}

std::vector<Vec3d> placed(std::string_view role, const std::vector<io::Point>& points,
                          const sim::Geometry& geometry, const Bounds& box) {
  std::vector<Vec3d> positions;
  for (const io::Point& point : points) {
    const bool in_box = holds(box, point.position_m);
    const auto placement = in_box ? geometry.place(point.position_m) : sim::Placement::outside;
    if (placement == sim::Placement::on_surface) {
      fail(point.place, describe(role, point) + " lies on a surface; it must be inside the room");
    }
    if (placement == sim::Placement::outside) {
      fail(
          point.place,
          fmt::format("{} is outside the room{}; the room spans x {:g} to {:g}, y {:g} to {:g} and "
                      "z {:g} to {:g} m",
                      describe(role, point), in_box ? " (or within a wall of it)" : "", box.low.x,
                      box.high.x, box.low.y, box.high.y, box.low.z, box.high.z));
    }
    positions.push_back(point.position_m);
  }
  return positions;
}

/// The grid's points, but for any that a source stands on.
std::vector<io::Point> grid_receivers(const io::JobFile& job, const sim::Grid& grid,
                                      const sim::Geometry& geometry, const Bounds& box,
                                      const std::vector<Vec3d>& sources) {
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
  const std::vector<Vec3d> points = sim::grid_points(grid, geometry, box);
  if (points.size() > io::kMaxPoints) too_many();
  std::vector<bool> taken(points.size());
  for (const sim::PointPair pair : sim::pairs_too_close(sources, points))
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

/// The job's own points take the place of the file's of the same role.
io::Positions listed_positions(const io::JobFile& job) {
  io::Positions positions;
  if (job.positions_file) {
    positions = io::read_positions(existing(*job.positions_file, job, "positions.file"));
  }
  if (!job.positions.sources.empty()) positions.sources = job.positions.sources;
  if (!job.positions.receivers.empty()) positions.receivers = job.positions.receivers;
  const std::string place = job.positions_file ? job.positions_file->string() : job.name;
  if (positions.sources.empty()) {
    fail(place, "there is no source; give positions.sources, or rows in positions.file");
  }
  if (positions.receivers.empty() && !job.grid) {
    fail(place,
         "there is no receiver; give positions.receivers, positions.grid, or rows in "
         "positions.file");
  }
  return positions;
}

/// The job's angles take the place of the file's.
std::vector<sim::Orientation> orientations_of(const io::JobFile& job,
                                              const std::vector<io::Point>& receivers) {
  using sim::Orientation;
  constexpr std::array kAngles{&Orientation::yaw_deg, &Orientation::pitch_deg,
                               &Orientation::roll_deg};
  std::vector<Orientation> all(receivers.size());
  std::ranges::transform(receivers, all.begin(), &io::Point::orientation);
  for (std::size_t angle = 0; angle < kAngles.size(); ++angle) {
    const std::vector<double>& given = job.angles_deg[angle];
    if (given.empty()) continue;
    if (given.size() != 1 && given.size() != all.size()) {
      fail(job.place(io::kAngleKeys[angle]),
           fmt::format("{} has {} angles; give one, or one for each of the {} receivers",
                       io::kAngleKeys[angle], given.size(), all.size()));
    }
    for (std::size_t i = 0; i < all.size(); ++i) all[i].*kAngles[angle] = given[i % given.size()];
  }
  if (std::ranges::none_of(all, &Orientation::is_turned)) all.clear();
  return all;
}

}  // namespace

sim::Hrtf load_hrtf(const io::JobFile& job) {
  const std::filesystem::path path =
      job.hrtf ? existing(*job.hrtf, job, "response.hrtf") : io::kemar_path();
  return sim::prepare_hrtf(io::read_sofa(path), job.settings.response.sample_rate);
}

GivenScene load_given_scene(const io::JobFile& job) {
  GivenScene given;
  auto& [scene, positions] = given;
  scene.mesh = job.mesh ? io::read_mesh(existing(*job.mesh, job, "scene.mesh"), job.frame)
                        : sim::shoebox_mesh(job.shoebox_m.value_or(Vec3d{}));
  scene.materials = assign_materials(job, scene.mesh);
  positions = listed_positions(job);

  const sim::Geometry geometry(scene.mesh);
  const Bounds box = scene.mesh.bounds();
  check_not_centimetres(job, box, positions.sources);
  scene.sources = placed("source", positions.sources, geometry, box);
  if (job.grid) positions.receivers = grid_receivers(job, *job.grid, geometry, box, scene.sources);
  if (std::ssize(positions.sources) * std::ssize(positions.receivers) > kMaxSceneResponses) {
    fail(job.name,
         fmt::format("{} sources and {} receivers make more than {} responses, the limit",
                     positions.sources.size(), positions.receivers.size(), kMaxSceneResponses));
  }
  scene.receivers = placed("receiver", positions.receivers, geometry, box);
  scene.orientations = orientations_of(job, positions.receivers);
  if (const auto pairs = sim::pairs_too_close(scene.sources, scene.receivers); !pairs.empty()) {
    const io::Point& source = positions.sources[pairs.front().source];
    const io::Point& receiver = positions.receivers[pairs.front().receiver];
    fail(receiver.place,
         fmt::format(
             "{} is on top of {} ({}): they are {:.6g} cm apart, and must be at least {} cm",
             describe("receiver", receiver), describe("source", source), source.place,
             100 * norm(source.position_m - receiver.position_m), 100 * sim::kMinSeparationM));
  }
  return given;
}

}  // namespace echofield::workflows
