#include "io/mesh/mesh.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/mesh/obj.hpp"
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

double longest_side(const sim::Mesh& mesh) {
  const Vec3d size = mesh.bounds().size();
  return std::max({size.x, size.y, size.z});
}

void check_size(const std::filesystem::path& path, const sim::Mesh& mesh, const MeshFrame& frame) {
  const double side_m = longest_side(mesh);
  if (side_m >= sim::kMinSceneSizeM && side_m <= sim::kMaxSceneSizeM) return;
  // The unit that gives the most usual size.
  constexpr double kUsualSideM = 10;
  const double side = side_m * units_per_metre(frame.units);
  const Unit likely = *std::ranges::min_element(kUnits, kUnits + 3, {}, [&](const Unit& unit) {
    return std::abs(std::log(side / unit.per_metre / kUsualSideM));
  });
  throw InputError(
      fmt::format("{}: with units = \"{}\" the room is {:g} m long; it must be {} to {} m ({})",
                  path.string(), frame.units, side_m, sim::kMinSceneSizeM, sim::kMaxSceneSizeM,
                  likely.name == frame.units ? "check the units of the export"
                                             : fmt::format("units = \"{}\" would make it {:g} m",
                                                           likely.name, side / likely.per_metre)));
}

}  // namespace

void check_frame(const MeshFrame& frame) {
  if (std::ranges::count(kUnits, frame.units, &Unit::name) == 0) {
    throw InputError(
        fmt::format("units is {}; it must be m, cm, mm, in or ft", quote(frame.units)));
  }
  if (frame.up != "z" && frame.up != "y") {
    throw InputError(fmt::format("up is {}; it must be z or y", quote(frame.up)));
  }
}

sim::Mesh read_mesh(const std::filesystem::path& path, const MeshFrame& frame) {
  check_frame(frame);
  const std::string extension = lower_case(path.extension().string());
  for (const char* other : {".stl", ".ply", ".glb", ".gltf", ".dae", ".fbx", ".blend", ".skp"}) {
    if (extension == other) {
      throw InputError(fmt::format("{}: only OBJ meshes are read; export the room as Wavefront OBJ",
                                   path.string()));
    }
  }
  sim::Mesh mesh = read_obj(path);
  const double per_metre = units_per_metre(frame.units);
  const bool y_up = frame.up == "y";
  for (Vec3d& v : mesh.vertices) {
    // Division gives the same double as the length written in metres.
    v = {v.x / per_metre, v.y / per_metre, v.z / per_metre};
    if (y_up) v = {v.x, 0 - v.z, v.y};
  }
  check_size(path, mesh, frame);
  return mesh;
}

}  // namespace echofield::io
