#include "io/mesh/mesh_file.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "sim/geometry/polygon.hpp"

namespace echofield::io {
namespace {

bool matches_folded(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

bool MeshFile::add_face(std::span<const std::uint32_t> vertices, std::uint32_t surface,
                        std::uint32_t object) {
  const auto add = [&](std::size_t a, std::size_t b, std::size_t c) {
    const sim::Triangle triangle{{vertices[a], vertices[b], vertices[c]}, surface};
    const auto [p, q, r] = mesh.corners(triangle);
    if (cross(q - p, r - p) == Vec3d{}) return;
    mesh.triangles.push_back(triangle);
    triangle_objects.push_back(object);
  };
  if (vertices.size() > 3) {
    std::vector<Vec3d> corners(vertices.size());
    for (std::size_t i = 0; i < vertices.size(); ++i) corners[i] = mesh.vertices[vertices[i]];
    if (const auto triangles = sim::triangulate(corners)) {
      for (const auto& [a, b, c] : *triangles) add(a, b, c);
      return true;
    }
  }
  for (std::size_t i = 2; i < vertices.size(); ++i) add(0, i - 1, i);
  return vertices.size() <= 3;
}

void MeshFile::name_surfaces_after_objects() {
  if (std::ranges::adjacent_find(triangle_objects, std::not_equal_to()) == triangle_objects.end())
    return;
  mesh.surfaces.clear();
  std::map<std::string, std::uint32_t> numbers;
  for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
    const std::string& name = objects[triangle_objects[i]].name;
    const auto [found, added] = numbers.try_emplace(name, numbers.size());
    if (added) mesh.surfaces.push_back(name);
    mesh.triangles[i].surface = found->second;
  }
}

void MeshFile::leave_out(std::span<const std::string> patterns) {
  if (patterns.empty()) return;
  std::vector<std::string> names = mesh.surfaces;
  for (const Object& object : objects) names.push_back(object.name);
  std::vector<std::string> keys(names.size());
  std::ranges::transform(names, keys.begin(), folded);
  std::vector<bool> out(names.size());
  for (const std::string& pattern : patterns) {
    // A name is taken as it stands if it can be: some hold brackets, or differ only in case.
    const bool exact = std::ranges::count(names, pattern) > 0;
    const std::string key = folded(pattern);
    bool found = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (exact ? names[i] == pattern : matches_folded(key, keys[i])) found = out[i] = true;
    }
    if (!found) {
      throw InputError(fmt::format("it has no object or surface {} to leave out{}", quote(pattern),
                                   suggest(pattern, names)));
    }
  }
  const std::size_t first = mesh.surfaces.size();
  for (std::size_t i = 1; i < objects.size(); ++i)
    out[first + i] = out[first + i] || out[first + objects[i].parent];
  std::size_t kept = 0;
  for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
    if (out[mesh.triangles[i].surface] || out[first + triangle_objects[i]]) continue;
    mesh.triangles[kept] = mesh.triangles[i];
    triangle_objects[kept++] = triangle_objects[i];
  }
  if (kept == 0) throw InputError("all of it is left out");
  mesh.triangles.resize(kept);
  triangle_objects.resize(kept);
}

bool matches_pattern(const std::string& pattern, const std::string& name) {
  return matches_folded(folded(pattern), folded(name));
}

std::string too_many_triangles() {
  return fmt::format("there are more than {} triangles, the limit", kMaxTriangles);
}

}  // namespace echofield::io
