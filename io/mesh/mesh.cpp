#include "io/mesh/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/mesh/collada.hpp"
#include "io/mesh/gltf.hpp"
#include "io/mesh/obj.hpp"
#include "io/mesh/ply.hpp"
#include "io/mesh/stl.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "io/text/units.hpp"
#include "sim/core/error.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::io {
namespace {

double units_per_metre(std::string_view name) { return find_unit(name)->per_own; }

/// Of m, mm and cm, that which gives a room of this length the most usual size.
std::string likely_units(double longest_side) {
  constexpr double kUsualSideM = 10;
  constexpr std::array kMetric{"m", "mm", "cm"};
  return *std::ranges::min_element(kMetric, {}, [&](const char* unit) {
    return std::abs(std::log(longest_side / units_per_metre(unit) / kUsualSideM));
  });
}

void check_size(const std::filesystem::path& path, const sim::Mesh& mesh, double per_metre,
                const std::string& units) {
  const Vec3d size = mesh.bounds().size();
  const double side = std::max({size.x, size.y, size.z}), side_m = side / per_metre;
  if (side_m >= sim::kMinSceneSizeM && side_m <= sim::kMaxSceneSizeM) return;
  const std::string likely = likely_units(side);
  const double likely_m = side / units_per_metre(likely);
  fail(path, fmt::format("{} the room is {:g} m long; it must be {} to {} m ({})",
                         units.empty() && states_frame(path)
                             ? "in the units that it states"
                             : fmt::format("with units = \"{}\"", units.empty() ? "m" : units),
                         side_m, sim::kMinSceneSizeM, sim::kMaxSceneSizeM,
                         likely_m >= sim::kMinSceneSizeM && likely_m <= sim::kMaxSceneSizeM
                             ? fmt::format("units = \"{}\" would make it {:g} m", likely, likely_m)
                             : "no units would fit: check the scale of the export"));
}

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

MeshFile read_by_extension(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".ply") return read_ply(path);
  if (extension == ".stl") return read_stl(path);
  if (extension == ".gltf" || extension == ".glb") return read_gltf(path);
  if (extension == ".dae") return read_collada(path);
  constexpr std::array kOthers{".fbx", ".blend", ".skp", ".ifc", ".3ds", ".3dm", ".rvt", ".usdz"};
  if (std::ranges::count(kOthers, extension) > 0)
    fail(path, "that format is not read; export the room as OBJ, PLY, STL, glTF or COLLADA");
  return read_obj(path);
}

/// Leaves the name as a cell of a table can hold it.
void check_name(const std::filesystem::path& path, std::string& name) {
  if (!is_utf8(name))
    fail(path, fmt::format("the name {} is not UTF-8 text; save the file as UTF-8", quote(name)));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' '; }, ' ');
  name = std::string(trim(name));
}

}  // namespace

void check_frame(const MeshFrame& frame) {
  if (!frame.units.empty() && std::ranges::count(kMeshUnits, frame.units) == 0) {
    throw InputError(
        fmt::format("units is {}; it must be m, cm, mm, in or ft", quote(frame.units)));
  }
  if (!frame.up.empty() && frame.up != "z" && frame.up != "y") {
    throw InputError(fmt::format("up is {}; it must be z or y", quote(frame.up)));
  }
}

bool states_frame(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".glb" || extension == ".gltf" || extension == ".dae";
}

MeshFile read_mesh_file(const std::filesystem::path& path) {
  MeshFile file = read_by_extension(path);
  for (std::string& name : file.mesh.surfaces) check_name(path, name);
  for (MeshFile::Object& object : file.objects) check_name(path, object.name);
  return file;
}

void exclude_from(MeshFile& file, const std::filesystem::path& path,
                  std::span<const std::string> patterns) {
  naming_place(path, [&] { file.leave_out(patterns); });
}

void place_mesh(MeshFile& file, const std::filesystem::path& path, const MeshOptions& options) {
  const auto& [units, given_up] = options.frame;
  check_frame(options.frame);
  exclude_from(file, path, options.exclude);
  const double per_metre = units.empty() ? 1 / file.metres_per_unit : units_per_metre(units);
  check_size(path, file.mesh, per_metre, units);
  const char up = given_up.empty() ? file.up : given_up[0];
  for (Vec3d& v : file.mesh.vertices) {
    // Division gives the same double as the length written in metres.
    v = {v.x / per_metre, v.y / per_metre, v.z / per_metre};
    if (up == 'y') v = {v.x, 0 - v.z, v.y};
    if (up == 'x') v = {0 - v.y, 0 - v.z, v.x};
  }
}

sim::Cleaning clean_mesh(sim::Mesh& mesh, const std::filesystem::path& path,
                         const MeshOptions& options) {
  const sim::Cleaning cleaning = sim::clean(mesh, options.largest_hole_m2);
  if (mesh.triangles.empty()) fail(path, "it has no face with an area");
  return cleaning;
}

sim::Mesh read_mesh(const std::filesystem::path& path, const MeshOptions& options) {
  MeshFile file = read_mesh_file(path);
  place_mesh(file, path, options);
  clean_mesh(file.mesh, path, options);
  return std::move(file.mesh);
}

sim::Mesh mesh_of(std::span<const std::array<std::array<double, 3>, 3>> triangles,
                  const MeshOptions& options) {
  if (triangles.empty() || triangles.size() > kMaxTriangles)
    throw InputError(fmt::format("the mesh must have 1 to {} triangles", kMaxTriangles));
  MeshFile file;
  file.mesh.surfaces = {""};
  for (const auto& corners : triangles) {
    const auto first = static_cast<std::uint32_t>(file.mesh.vertices.size());
    for (const auto& [x, y, z] : corners) {
      if (!std::isfinite(x + y + z))
        throw InputError("the mesh has a vertex that is not a finite number");
      file.mesh.vertices.push_back({x, y, z});
    }
    file.add_face(std::array{first, first + 1, first + 2}, 0, 0);
  }
  place_mesh(file, "the mesh", options);
  clean_mesh(file.mesh, "the mesh", options);
  return std::move(file.mesh);
}

}  // namespace echofield::io
