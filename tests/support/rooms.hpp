#pragma once

/// Small rooms for the solver's tests.

#include <algorithm>
#include <array>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::test {

inline sim::Material uniform_material(double absorption, double scattering) {
  sim::Material material{"uniform"};
  material.absorption.fill(absorption);
  material.scattering.fill(scattering);
  return material;
}

inline sim::Scene scene_of(sim::Mesh mesh, const sim::Material& material,
                           std::vector<Vec3d> sources, std::vector<Vec3d> receivers) {
  const std::vector materials(mesh.surfaces.size(), material);
  return {std::move(mesh), materials, std::move(sources), std::move(receivers)};
}

/// Adds a wall without thickness, standing on the line from (x0, y0) to (x1, y1).
inline void add_wall(sim::Mesh& mesh, double x0, double y0, double x1, double y1, double height) {
  mesh.add_quad({{{x0, y0, 0}, {x1, y1, 0}, {x1, y1, height}, {x0, y0, height}}}, 2);
}

inline void add_box(sim::Mesh& mesh, Vec3d corner, Vec3d size) {
  const sim::Mesh box = sim::shoebox_mesh(size);
  for (std::size_t i = 0; i < box.vertices.size(); i += 4) {
    const Vec3d* v = &box.vertices[i];
    mesh.add_quad({v[0] + corner, v[1] + corner, v[2] + corner, v[3] + corner}, 2);
  }
}

/// Two corridors of the given length and width, along x and along y, that meet at the origin.
inline sim::Mesh l_shaped_mesh(double length, double width, double height) {
  sim::Mesh mesh;
  mesh.surfaces = {"floor", "ceiling", "walls"};
  for (const std::uint32_t surface : {0U, 1U}) {
    const double z = surface * height;
    mesh.add_quad({{{0, 0, z}, {length, 0, z}, {length, width, z}, {0, width, z}}}, surface);
    mesh.add_quad({{{0, width, z}, {width, width, z}, {width, length, z}, {0, length, z}}},
                  surface);
  }
  const std::array<std::array<double, 2>, 6> plan{
      {{0, 0}, {length, 0}, {length, width}, {width, width}, {width, length}, {0, length}}};
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const auto [x0, y0] = plan[i];
    const auto [x1, y1] = plan[(i + 1) % plan.size()];
    add_wall(mesh, x0, y0, x1, y1, height);
  }
  return mesh;
}

/// Reverses the winding of every `step`-th triangle.
inline sim::Mesh flipped(sim::Mesh mesh, std::size_t step) {
  for (std::size_t i = 0; i < mesh.triangles.size(); i += step) {
    std::ranges::reverse(mesh.triangles[i].vertices);
  }
  return mesh;
}

/// A rotation about no particular axis.
inline Vec3d turned(Vec3d p) {
  const Vec3d q{0.8 * p.x - 0.6 * p.y, 0.6 * p.x + 0.8 * p.y, p.z};
  return {q.x, 0.96 * q.y - 0.28 * q.z, 0.28 * q.y + 0.96 * q.z};
}

inline sim::Scene turned(sim::Scene scene) {
  for (auto* points : {&scene.mesh.vertices, &scene.sources, &scene.receivers}) {
    for (Vec3d& point : *points) point = turned(point);
  }
  return scene;
}

}  // namespace echofield::test
