#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::io {

inline constexpr std::size_t kMaxTriangles = 20'000'000;
/// Of an STL, glTF or COLLADA file. A binary STL file with the most triangles is a little smaller.
inline constexpr std::size_t kMaxMeshBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxFaceCorners = 2000;
/// Far beyond any room in any units, and far below where products overflow.
inline constexpr double kMaxCoordinate = 1e15;

/// A mesh as its file has it, in the file's coordinates.
struct MeshFile {
  struct Object {
    std::string name;
    std::uint32_t parent = 0;  ///< comes before it; the first is the whole file
  };

  sim::Mesh mesh;
  std::vector<Object> objects{{}};
  std::vector<std::uint32_t> triangle_objects{};
  /// What the format states, or else what is assumed.
  double metres_per_unit = 1;
  char up = 'z';

  /// Cuts a polygon of vertices into triangles, and leaves out those without area. Returns false if
  /// its edges cross; it is then cut as a fan, which leaves no hole.
  bool add_face(std::span<const std::uint32_t> vertices, std::uint32_t surface,
                std::uint32_t object);

  /// For a file without materials: each object that has faces becomes a surface, if several do.
  void name_surfaces_after_objects();

  /// Removes the objects, with all that they hold, and the surfaces that a name or a shell pattern
  /// matches in any letter case. Throws InputError, with the cause alone, if one matches nothing.
  void leave_out(std::span<const std::string> patterns);
};

/// Whether a name or a shell pattern matches, in any letter case and Unicode form.
bool matches_pattern(const std::string& pattern, const std::string& name);

/// The end of a message.
std::string too_many_triangles();

}  // namespace echofield::io
