#include "io/mesh/mesh.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/mesh/assimp.hpp"
#include "io/mesh/obj.hpp"
#include "io/mesh/ply.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "sim/settings.hpp"

namespace echofield::io {
namespace {

struct Unit {
  std::string_view name;
  double per_metre;
};
constexpr Unit kUnits[] = {
    {"m", 1}, {"mm", 1000}, {"cm", 100}, {"in", 1 / 0.0254}, {"ft", 1 / 0.3048}};

double units_per_metre(std::string_view name) {
  return std::ranges::find(kUnits, name, &Unit::name)->per_metre;
}

void check_size(const std::filesystem::path& path, const sim::Mesh& mesh, double per_metre,
                const std::string& units) {
  const Vec3d size = mesh.bounds().size();
  const double side = std::max({size.x, size.y, size.z}), side_m = side / per_metre;
  if (side_m >= sim::kMinSceneSizeM && side_m <= sim::kMaxSceneSizeM) return;
  const std::string likely = likely_units(side);
  const double likely_m = side / units_per_metre(likely);
  throw InputError(
      fmt::format("{}: {} the room is {:g} m long; it must be {} to {} m ({})", path.string(),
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

}  // namespace

void check_frame(const MeshFrame& frame) {
  if (!frame.units.empty() && std::ranges::count(kUnits, frame.units, &Unit::name) == 0) {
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

std::string likely_units(double longest_side) {
  constexpr double kUsualSideM = 10;
  const auto oddness = [&](const Unit& unit) {
    return std::abs(std::log(longest_side / unit.per_metre / kUsualSideM));
  };
  return std::string(std::ranges::min_element(kUnits, kUnits + 3, {}, oddness)->name);
}

MeshFile read_mesh_file(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".ply") return read_ply(path);
  if (extension == ".stl" || states_frame(path)) return read_with_assimp(path);
  for (const char* other : {".fbx", ".blend", ".skp", ".ifc", ".3ds", ".3dm", ".rvt", ".usdz"}) {
    if (extension == other) {
      throw InputError(fmt::format(
          "{}: that format is not read; export the room as OBJ, PLY, STL, glTF or COLLADA",
          path.string()));
    }
  }
  return read_obj(path);
}

void place_mesh(MeshFile& file, const std::filesystem::path& path, const MeshOptions& options) {
  const auto& [units, given_up] = options.frame;
  check_frame(options.frame);
  try {
    file.leave_out(options.exclude);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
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
  if (mesh.triangles.empty())
    throw InputError(fmt::format("{}: it has no face with an area", path.string()));
  return cleaning;
}

sim::Mesh read_mesh(const std::filesystem::path& path, const MeshOptions& options) {
  MeshFile file = read_mesh_file(path);
  place_mesh(file, path, options);
  clean_mesh(file.mesh, path, options);
  return std::move(file.mesh);
}

}  // namespace echofield::io
