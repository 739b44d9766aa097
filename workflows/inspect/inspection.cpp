#include "workflows/inspect/inspection.hpp"

#include <algorithm>
#include <set>

#include "io/text/text.hpp"
#include "sim/mesh/fillers.hpp"
#include "sim/scene/builtin_materials.hpp"
#include "workflows/job/assign_materials.hpp"

namespace echofield::workflows {
namespace {

bool mentions(const std::string& name, std::string_view word) {
  return io::lower_case(name).find(word) != std::string::npos;
}

/// A hall may be 150 m long, and a room in centimetres is seldom under 2 m.
std::string guess_units(const sim::Mesh& mesh) {
  constexpr double kLongestHallM = 180;
  const Vec3d size = mesh.bounds().size();
  const double longest = std::max({size.x, size.y, size.z});
  return longest < kLongestHallM || std::min({size.x, size.y, size.z}) < 100
             ? "m"
             : io::likely_units(longest);
}

/// By the surfaces called floor or ceiling; or else a room is lower than it is wide, and more of it
/// is level than faces any other way.
std::string guess_up(const sim::Mesh& mesh) {
  std::vector<bool> is_level;
  for (const std::string& name : mesh.surfaces)
    is_level.push_back(mentions(name, "floor") || mentions(name, "ceil"));
  double named = 0, all = 0;
  for (const sim::Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const Vec3d area = cross(b - a, c - a);
    const double for_y = 0.9 * std::abs(area.y) - std::abs(area.z);
    all += for_y;
    if (is_level[triangle.surface]) named += for_y;
  }
  return (named != 0 ? named : all) > 0 ? "y" : "z";
}

sim::Material guess_material(const std::string& surface) {
  constexpr std::pair<const char*, const char*> kByWord[] = {{"carpet", "carpet_thin"},
                                                             {"rug", "carpet_thin"},
                                                             {"curtain", "curtains_cotton_0.5"},
                                                             {"glass", "double_glazing_10mm"},
                                                             {"window", "double_glazing_10mm"},
                                                             {"door", "wooden_door"},
                                                             {"brick", "brickwork"},
                                                             {"concrete", "unpainted_concrete"},
                                                             {"tile", "ceramic_tiles"},
                                                             {"sofa", "chairs_upholstered_cloth"},
                                                             {"seat", "chairs_upholstered_cloth"},
                                                             {"wood", "wood_16mm"},
                                                             {"ceil", "ceiling_plasterboard"},
                                                             {"floor", "wood_16mm"},
                                                             {"plaster", "plasterboard"},
                                                             {"wall", "plasterboard"}};
  const sim::Material* found = sim::builtin_material(io::lower_case(surface));
  for (const auto& [word, name] : kByWord) {
    if (found == nullptr && mentions(surface, word)) found = sim::builtin_material(name);
  }
  return found != nullptr ? *found : sim::unknown_material();
}

/// The names to leave out: a surface's where fillers alone have it, and else the objects' own.
std::vector<std::string> names_of_fillers(const io::MeshFile& file,
                                          const std::vector<std::uint32_t>& fillers) {
  std::vector<bool> elsewhere(file.mesh.surfaces.size());
  std::set<std::pair<std::uint32_t, std::uint32_t>> found;
  for (std::size_t i = 0; i < file.mesh.triangles.size(); ++i) {
    const std::uint32_t surface = file.mesh.triangles[i].surface, object = file.triangle_objects[i];
    if (std::ranges::binary_search(fillers, object)) {
      found.emplace(surface, object);
    } else {
      elsewhere[surface] = true;
    }
  }
  std::set<std::string> names;
  for (const auto& [surface, object] : found) {
    const std::string& name = file.mesh.surfaces[surface];
    names.insert(elsewhere[surface] || name.empty() ? file.objects[object].name : name);
  }
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace

Inspection inspect(const std::filesystem::path& path, const io::MeshOptions& options,
                   const std::optional<std::filesystem::path>& materials_file) {
  io::check_frame(options.frame);
  Inspection found{path, options};
  io::MeshFile file = io::read_mesh_file(path);
  auto& [units, up] = found.options.frame;
  found.guessed_units = units.empty() && !io::states_frame(path);
  found.guessed_up = up.empty() && !io::states_frame(path);
  if (found.guessed_units) units = guess_units(file.mesh);
  if (found.guessed_up) up = guess_up(file.mesh);
  io::place_mesh(file, path, found.options);

  const std::vector<std::uint32_t> fillers = sim::find_fillers(file.mesh, file.triangle_objects);
  const std::vector<std::string> names = names_of_fillers(file, fillers);
  found.fillers = fillers.size();
  file.leave_out(names);
  found.options.exclude.insert(found.options.exclude.end(), names.begin(), names.end());
  for (const std::uint32_t object :
       std::set(file.triangle_objects.begin(), file.triangle_objects.end())) {
    if (!file.objects[object].name.empty()) found.objects.push_back(file.objects[object].name);
  }

  found.cleaning = io::clean_mesh(file.mesh, path, options);
  found.mesh = std::move(file.mesh);
  found.materials_file = materials_file;
  if (materials_file) {
    io::JobFile job;
    job.mesh = path;
    job.materials_file = materials_file;
    job.name = "inspect";
    Warnings warnings;
    found.materials = assign_materials(job, found.mesh, warnings);
  } else {
    std::ranges::transform(found.mesh.surfaces, std::back_inserter(found.materials),
                           guess_material);
  }
  const sim::Geometry geometry(found.mesh);
  found.survey = sim::survey(found.mesh, geometry, sim::Spaces(geometry));
  return found;
}

}  // namespace echofield::workflows
