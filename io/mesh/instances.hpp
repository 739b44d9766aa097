#pragma once

/// What glTF and COLLADA share: shapes that a tree of nodes places, each any number of times.

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/mesh/mesh_file.hpp"

namespace echofield::io {

inline constexpr std::size_t kMaxNodes = 2'000'000;
inline constexpr int kMaxNodeDepth = 500;

/// An affine map.
struct Transform {
  std::array<Vec3d, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< where the unit vectors go
  Vec3d offset{};

  static Transform translation(Vec3d by) { return {.offset = by}; }
  static Transform scale(Vec3d by) { return {{{{by.x, 0, 0}, {0, by.y, 0}, {0, 0, by.z}}}}; }
  /// By a quaternion of any length; none if that is zero.
  static Transform rotation(Vec3d vector, double scalar);

  Vec3d along(Vec3d way) const { return axes[0] * way.x + axes[1] * way.y + axes[2] * way.z; }
  Vec3d operator()(Vec3d point) const { return along(point) + offset; }
  /// The right one is applied first.
  Transform operator*(const Transform& first) const;
  bool mirrors() const { return dot(cross(axes[0], axes[1]), axes[2]) < 0; }
};

enum class Topology { triangles, strip, fan };

/// Triangles of one material, in their own coordinates.
struct Shape {
  std::vector<Vec3d> vertices;
  std::vector<std::uint32_t> corners;  ///< three for each triangle
};

// All that follows throws InputError, with the cause alone.

/// Adds three corners for each triangle of a list, a strip or a fan, all wound alike.
void add_triangles(Topology topology, std::span<const std::uint32_t> indices,
                   std::vector<std::uint32_t>& corners);
/// Checks that these are numbers of vertices.
void check_corners(std::span<const std::uint32_t> corners, std::size_t vertices);
/// Takes no more of the vertices than the triangles can use, since shapes may share a long list.
Shape make_shape(std::span<const Vec3d> vertices, std::vector<std::uint32_t> corners);

/// Counts all instances before it builds any, since a small file can hold any number of them.
class Instances {
 public:
  /// Returns its number. The whole file is object 0.
  std::uint32_t add_object(std::string name, std::uint32_t parent, int depth);
  /// The shape must outlive this.
  void add(const Shape& shape, const Transform& transform, const std::string& surface,
           std::uint32_t object);
  /// A mirrored face is wound the other way, so that its front stays its front.
  MeshFile build() &&;

 private:
  struct Instance {
    const Shape* shape;
    Transform transform;
    std::uint32_t surface, object;
  };

  MeshFile file_;
  std::vector<Instance> instances_;
  std::map<std::string, std::uint32_t> surfaces_;
  std::size_t corners_ = 0;
};

}  // namespace echofield::io
