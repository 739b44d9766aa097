#include "io/mesh/instances.hpp"

#include <fmt/format.h>

#include "sim/core/error.hpp"

namespace echofield::io {

Transform Transform::rotation(Vec3d vector, double scalar) {
  Transform rotated;
  const double square = dot(vector, vector) + scalar * scalar;
  if (square == 0) return rotated;
  for (Vec3d& axis : rotated.axes)
    axis = axis + cross(vector, cross(vector, axis) + axis * scalar) * (2 / square);
  return rotated;
}

Transform Transform::operator*(const Transform& first) const {
  return {{along(first.axes[0]), along(first.axes[1]), along(first.axes[2])},
          (*this)(first.offset)};
}

void add_triangles(Topology topology, std::span<const std::uint32_t> indices,
                   std::vector<std::uint32_t>& corners) {
  if (topology == Topology::triangles) {
    if (indices.size() % 3 != 0) throw InputError("a list of triangles ends within a triangle");
    corners.insert(corners.end(), indices.begin(), indices.end());
    return;
  }
  if (corners.size() / 3 + indices.size() > kMaxTriangles + 2)
    throw InputError(too_many_triangles());
  for (std::size_t i = 2; i < indices.size(); ++i) {
    const bool fan = topology == Topology::fan;
    corners.insert(corners.end(), {indices[fan ? 0 : i - 2 + i % 2],
                                   indices[fan ? i - 1 : i - 1 - i % 2], indices[i]});
  }
}

void check_corners(std::span<const std::uint32_t> corners, std::size_t vertices) {
  for (const std::uint32_t corner : corners) {
    if (corner >= vertices)
      throw InputError(fmt::format("a face uses vertex {} of a list of {}", corner, vertices));
  }
}

Shape make_shape(std::span<const Vec3d> vertices, std::vector<std::uint32_t> corners) {
  check_corners(corners, vertices.size());
  if (vertices.size() <= corners.size())
    return {{vertices.begin(), vertices.end()}, std::move(corners)};
  Shape shape{{}, std::move(corners)};
  for (std::uint32_t& corner : shape.corners) {
    shape.vertices.push_back(vertices[corner]);
    corner = shape.vertices.size() - 1;
  }
  return shape;
}

std::uint32_t Instances::add_object(std::string name, std::uint32_t parent, int depth) {
  if (depth > kMaxNodeDepth) {
    throw InputError(fmt::format("a node holds itself, or nodes lie more than {} deep, the limit",
                                 kMaxNodeDepth));
  }
  if (file_.objects.size() > kMaxNodes)
    throw InputError(fmt::format("there are more than {} nodes, the limit", kMaxNodes));
  file_.objects.push_back({std::move(name), parent});
  return file_.objects.size() - 1;
}

void Instances::add(const Shape& shape, const Transform& transform, const std::string& surface,
                    std::uint32_t object) {
  // An empty shape counts as a triangle, so that the work has a bound.
  corners_ += max<std::size_t>(shape.corners.size(), 3);
  if (corners_ > 3 * kMaxTriangles) throw InputError(too_many_triangles());
  if (shape.corners.empty()) return;
  const auto [found, added] = surfaces_.try_emplace(surface, surfaces_.size());
  if (added) file_.mesh.surfaces.push_back(surface);
  instances_.push_back({&shape, transform, found->second, object});
}

MeshFile Instances::build() && {
  for (const auto& [shape, transform, surface, object] : instances_) {
    const auto first = static_cast<std::uint32_t>(file_.mesh.vertices.size());
    for (const Vec3d& own : shape->vertices) {
      const Vec3d placed = file_.mesh.vertices.emplace_back(transform(own));
      if (!(norm(placed) < kMaxCoordinate)) throw InputError("a vertex is not at a finite place");
    }
    const int swap = transform.mirrors() ? 1 : 0;
    for (std::span rest = shape->corners; !rest.empty(); rest = rest.subspan(3)) {
      const std::array corners{first + rest[0], first + rest[1 + swap], first + rest[2 - swap]};
      file_.add_face(corners, surface, object);
    }
  }
  if (file_.mesh.triangles.empty()) throw InputError("it has no face with an area");
  return std::move(file_);
}

}  // namespace echofield::io
