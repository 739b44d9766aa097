// bench_traversal MESH: single rays a second through our hierarchy and through Embree's, on the
// same triangles and the same diffuse walks from the middle of the mesh. Prints a Markdown row.

#include <embree3/rtcore.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "io/mesh/mesh.hpp"
#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/geometry/geometry.hpp"

using namespace echofield;

namespace {

struct Flight {
  Vec3f origin, direction;
};

std::vector<Flight> diffuse_walks(const sim::Geometry& geometry, std::size_t count) {
  std::vector<Flight> flights;
  Random random(1);
  const auto uniform = [&] { return static_cast<float>(random.uniform()); };
  while (flights.size() < count) {
    Flight flight{{}, sim::spiral_direction(static_cast<int>(random.below(9973)), 9973)};
    for (int bounce = 0; bounce < 100; ++bounce) {
      flights.push_back(flight);
      const sim::Hit hit = geometry.bvh().view().nearest(flight.origin, flight.direction);
      if (hit.triangle < 0) break;
      const auto& [a, b, c] = geometry.triangles()[hit.triangle];
      const Vec3f normal = normalized(cross(b - a, c - a)).as<float>();
      const float u = uniform(), v = uniform();
      flight = {flight.origin + flight.direction * (0.999F * hit.distance_m),
                sim::lambert_direction(dot(normal, flight.direction) < 0 ? normal : -normal, u, v)};
    }
  }
  return flights;
}

/// Embree at its best quality. It lasts as long as the program.
RTCScene embree_scene(const sim::Geometry& geometry) {
  RTCDevice device = rtcNewDevice("threads=1");
  RTCScene scene = rtcNewScene(device);
  rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
  RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
  const std::size_t count = geometry.triangles().size();
  auto* vertices = static_cast<Vec3f*>(rtcSetNewGeometryBuffer(
      mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof(Vec3f), 3 * count));
  auto* indices = static_cast<unsigned*>(rtcSetNewGeometryBuffer(
      mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 3 * sizeof(unsigned), count));
  for (unsigned i = 0; i < 3 * count; ++i) {
    vertices[i] = geometry.triangles()[i / 3][i % 3].as<float>();
    indices[i] = i;
  }
  rtcCommitGeometry(mesh);
  rtcAttachGeometry(scene, mesh);
  rtcCommitScene(scene);
  return scene;
}

struct Timing {
  double best_per_s = 0, total_m = 0;

  template <class Distance>
  void run(const std::vector<Flight>& flights, const Distance& distance_m) {
    const auto start = std::chrono::steady_clock::now();
    total_m = 0;
    for (const Flight& flight : flights) total_m += distance_m(flight);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best_per_s = std::max(best_per_s, static_cast<double>(flights.size()) / taken.count());
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("Usage: bench_traversal MESH");
  const sim::Geometry geometry(io::read_mesh(argv[1]));
  const std::vector<Flight> flights = diffuse_walks(geometry, 1'000'000);
  RTCScene scene = embree_scene(geometry);
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  Timing ours, embree;
  for (int round = 0; round < 9; ++round) {
    ours.run(flights, [bvh = geometry.bvh().view()](const Flight& flight) {
      const sim::Hit hit = bvh.nearest(flight.origin, flight.direction);
      return hit.triangle < 0 ? 0 : hit.distance_m;
    });
    embree.run(flights, [&](const Flight& flight) {
      const auto [o, d] = flight;
      RTCRayHit ray{{o.x, o.y, o.z, 0, d.x, d.y, d.z, 0, sim::kFar, ~0U, 0, 0}, {}};
      ray.hit.geomID = RTC_INVALID_GEOMETRY_ID;
      rtcIntersect1(scene, &context, &ray);
      return ray.hit.geomID == RTC_INVALID_GEOMETRY_ID ? 0 : ray.ray.tfar;
    });
  }
  if (std::abs(ours.total_m / embree.total_m - 1) > 1e-4)
    throw std::runtime_error("the two find other hits");
  fmt::print("| {} | {:.2f} million a second | {:.2f} million a second | {:.2f} |\n",
             flights.size(), ours.best_per_s / 1e6, embree.best_per_s / 1e6,
             ours.best_per_s / embree.best_per_s);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
