#include "sim/trace/noise_key.hpp"

#include <map>

#include "sim/source/directivity.hpp"

namespace echofield::sim {
namespace {

/// To a tenth of a millimetre.
Random stream_at(Random random, Vec3d point_m) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto steps = static_cast<std::int64_t>(std::floor(point_m[axis] * 1e4 + 0.2719));
    random = random.stream(static_cast<std::uint64_t>(steps));
  }
  return random;
}

}  // namespace

std::uint64_t noise_key(const Settings& settings) {
  const auto [absorbs, temperature_c, humidity_percent] = settings.air;
  Random random =
      stream_at(Random(settings.seed), {absorbs ? 1.0 : 0.0, temperature_c, humidity_percent});
  if (settings.directivity) {
    for (const Bands& amplitudes : settings.directivity->amplitudes)
      random = stream_at(random, {sum(amplitudes), 0, 0});
  }
  return random.key();
}

std::uint64_t noise_key(const Scene& scene) {
  struct Extent {
    double area_m2 = 0;
    Vec3d projected_m2, moment_m3;
  };
  std::vector<std::uint64_t> materials;
  for (const Material& material : scene.materials) {
    Random random(0);
    for (int band = 0; band < kBands; ++band) {
      random = stream_at(random, {material.absorption[band], material.scattering[band],
                                  std::sqrt(material.transmission[band])});
    }
    materials.push_back(random.key());
  }
  const Bounds box = scene.mesh.bounds();
  std::map<std::uint64_t, Extent> extents;
  for (const Triangle& triangle : scene.mesh.triangles) {
    const Corners corners = scene.mesh.corners(triangle);
    const Vec3d area = vector_area(corners);
    if (!(norm(area) > 0)) continue;
    auto& [area_m2, projected_m2, moment_m3] = extents[materials[triangle.surface]];
    area_m2 += norm(area);
    projected_m2 = projected_m2 + Vec3d{std::abs(area.x), std::abs(area.y), std::abs(area.z)};
    moment_m3 = moment_m3 + (centroid(corners) - box.centre()) * norm(area);
  }
  Random random = stream_at(Random(0), box.size());
  for (const auto& [material, extent] : extents) {
    random = stream_at(random.stream(material), extent.projected_m2 * 0.01);
    random = stream_at(random, extent.moment_m3 * (1 / extent.area_m2));
  }
  return random.key();
}

}  // namespace echofield::sim
