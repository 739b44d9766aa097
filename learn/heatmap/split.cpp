#include "learn/heatmap/split.hpp"

#include <algorithm>
#include <cmath>

#include "sim/core/random.hpp"

namespace echofield::learn {

std::uint64_t geometry_fingerprint(const sim::Mesh& mesh) {
  const auto millimetres = [](double metres) {
    return static_cast<std::uint64_t>(std::llround(metres * 1000));
  };
  std::uint64_t triangles = 0;
  for (const sim::Triangle& triangle : mesh.triangles) {
    std::uint64_t corners = 0;
    for (const Vec3d& p : mesh.corners(triangle)) {
      corners += Random(millimetres(p.x)).stream(millimetres(p.y)).stream(millimetres(p.z)).key();
    }
    triangles += Random(corners).bits();
  }
  return triangles;
}

std::vector<std::uint64_t> training_geometries(std::vector<std::uint64_t> fingerprints,
                                               double held_out_share) {
  std::ranges::sort(fingerprints);
  fingerprints.erase(std::unique(fingerprints.begin(), fingerprints.end()), fingerprints.end());
  if (held_out_share > 0 && !fingerprints.empty()) {
    const auto count = static_cast<long>(fingerprints.size());
    const long held_out = std::lround(held_out_share * static_cast<double>(count));
    fingerprints.erase(fingerprints.begin(), fingerprints.begin() + clamp(held_out, 1L, count));
  }
  return fingerprints;
}

}  // namespace echofield::learn
