#include "learn/train/split.hpp"

#include <algorithm>
#include <cmath>

#include "sim/core/random.hpp"

namespace echofield::learn {

std::uint64_t point_fingerprint(Vec3d point) {
  const auto millimetres = [](double metres) {
    return static_cast<std::uint64_t>(std::llround(metres * 1000));
  };
  return Random(millimetres(point.x))
      .stream(millimetres(point.y))
      .stream(millimetres(point.z))
      .key();
}

std::uint64_t geometry_fingerprint(const sim::Mesh& mesh) {
  std::uint64_t triangles = 0;
  for (const sim::Triangle& triangle : mesh.triangles) {
    std::uint64_t corners = 0;
    for (const Vec3d& corner : mesh.corners(triangle)) corners += point_fingerprint(corner);
    triangles += Random(corners).bits();
  }
  return triangles;
}

std::vector<std::uint64_t> training_geometries(std::vector<std::uint64_t> fingerprints,
                                               double held_out_share) {
  fingerprints = sorted_distinct(std::move(fingerprints));
  if (held_out_share > 0 && !fingerprints.empty()) {
    const auto count = static_cast<long>(fingerprints.size());
    const long held_out = std::lround(held_out_share * static_cast<double>(count));
    fingerprints.erase(fingerprints.begin(), fingerprints.begin() + clamp(held_out, 1L, count));
  }
  return fingerprints;
}

}  // namespace echofield::learn
