#include "workflows/job/assign_materials.hpp"

#include <algorithm>
#include <map>

#include "io/materials/materials.hpp"
#include "io/text/text.hpp"
#include "sim/scene/builtin_materials.hpp"
#include "workflows/job/faults.hpp"

namespace echofield::workflows {
namespace {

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

}  // namespace

std::vector<sim::Material> assign_materials(const io::JobFile& job, const sim::Mesh& mesh,
                                            Warnings& /*warnings*/) {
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
    const sim::Material* material =
        found != choices.end() ? *found : sim::builtin_material(io::lower_case(surface));
    // A fit needs only somewhere to start.
    if (material == nullptr && (!job.fit || job.materials_file || !job.fit->surfaces.empty()))
      refuse_surface(job, surface, table);
    materials.push_back(material != nullptr ? *material : sim::unknown_material());
  }
  return materials;
}

}  // namespace echofield::workflows
