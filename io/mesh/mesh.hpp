#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "io/mesh/mesh_file.hpp"
#include "sim/mesh/clean.hpp"

namespace echofield::io {

inline constexpr std::array kMeshUnits{"m", "cm", "mm", "in", "ft"};

/// How a file's coordinates become metres with z up. What is empty is as the file states it, or
/// else metres and z.
struct MeshFrame {
  std::string units{};  ///< m, cm, mm, in or ft
  std::string up{};     ///< z, or y: (x, y, z) becomes (x, -z, y)
};

struct MeshOptions {
  MeshFrame frame{};
  std::vector<std::string> exclude{};
  double largest_hole_m2 = sim::kUsualLargestHoleM2;
};

/// Throws InputError, with the cause alone, unless the frame's words are known.
void check_frame(const MeshFrame& frame);
/// Whether files with this extension state their units and up axis.
bool states_frame(const std::filesystem::path& path);

// The steps of `read_mesh`. All throw InputError.

/// OBJ, PLY, STL, glTF or COLLADA, by the extension. Its names are UTF-8.
MeshFile read_mesh_file(const std::filesystem::path& path);
void exclude_from(MeshFile& file, const std::filesystem::path& path,
                  std::span<const std::string> patterns);
/// Leaves out what is excluded and brings the rest to metres with z up. Refuses a room whose size
/// is outside the limits of sim/geometry/mesh.hpp.
void place_mesh(MeshFile& file, const std::filesystem::path& path, const MeshOptions& options);
sim::Cleaning clean_mesh(sim::Mesh& mesh, const std::filesystem::path& path,
                         const MeshOptions& options);

sim::Mesh read_mesh(const std::filesystem::path& path, const MeshOptions& options = {});
/// The same for triangles that a program gives. They are one unnamed surface.
sim::Mesh mesh_of(std::span<const std::array<std::array<double, 3>, 3>> triangles,
                  const MeshOptions& options);

}  // namespace echofield::io
