#include "sim/scene/survey.hpp"

#include <algorithm>
#include <map>

#include "sim/core/random.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/geometry/layers.hpp"
#include "sim/scene/air.hpp"

namespace echofield::sim {
namespace {

constexpr int kSamples = 200'000;

Vec3d find_spot(const Geometry& geometry, const Spaces& spaces, const std::vector<Vec3d>& samples) {
  const Bounds box = spaces.bounds();
  constexpr double kEarM = 1.5, kLevelM = 0.05;
  constexpr std::size_t kMostTried = 4000;
  struct Column {
    Vec3d foot;
    double height_m;
  };
  std::map<std::int64_t, std::vector<Column>> by_level;
  for (std::size_t i = 0; i < min(samples.size(), kMostTried); ++i) {
    const Vec3d point = samples[i];
    const double below_m = min(geometry.distance_m(point, {0, 0, -1}), point.z - box.low.z);
    const double above_m = min(geometry.distance_m(point, {0, 0, 1}), box.high.z - point.z);
    by_level[std::llround((point.z - below_m) / kLevelM)].push_back(
        {point - Vec3d{0, 0, below_m}, below_m + above_m});
  }
  const std::vector<Column>& columns =
      std::ranges::max_element(by_level, {}, [](const auto& level) {
        return level.second.size();
      })->second;
  Vec3d best = samples[0];
  double clearest_m = -1;
  const auto consider = [&, space = spaces.at(best)](Vec3d point) {
    const auto rounded = [](double m) { return std::round(m * 100) / 100; };
    const Vec3d spot{rounded(point.x), rounded(point.y), rounded(point.z)};
    const double clearance_m = geometry.clearance_m(spot);
    if (clearance_m <= max(clearest_m + 0.01, 1e-4) || spaces.at(spot) != space) return;
    clearest_m = clearance_m;
    best = spot;
  };
  for (const auto& [foot, height_m] : columns)
    consider(foot + Vec3d{0, 0, min(kEarM, 0.7 * height_m)});
  for (std::size_t i = 0; i < samples.size() && clearest_m < 0; ++i) consider(samples[i]);
  return best;
}

/// The samples are Roberts's additive sequence, which is far more even than chance.
std::vector<Survey::Space> measure_spaces(const Geometry& geometry, const Spaces& spaces) {
  constexpr Vec3d kSteps{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
  const Bounds box = spaces.bounds();
  const Vec3d size = box.size();
  std::vector<std::vector<Vec3d>> samples(spaces.count());
  for (int i = 1; i <= kSamples; ++i) {
    const auto along = [&](int axis) { return std::fmod(i * kSteps[axis], 1) * size[axis]; };
    const Vec3d point = box.low + Vec3d{along(0), along(1), along(2)};
    if (const auto space = spaces.at(point)) samples[*space].push_back(point);
  }
  std::vector<Survey::Space> all(samples.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (samples[i].empty()) continue;
    all[i].spot = find_spot(geometry, spaces, samples[i]);
    all[i].outdoors = spaces.outdoors() == static_cast<int>(i);
    all[i].volume_m3 = size.x * size.y * size.z * static_cast<double>(samples[i].size()) / kSamples;
  }
  return all;
}

/// Where a ray that meets nothing leaves the air.
Vec3d exit_of(const Geometry& geometry, const Spaces& spaces, Vec3d start, Vec3d way) {
  double in_m = 0, out_m = norm(geometry.bounds().size());
  while (out_m - in_m > 0.02) {
    const double middle_m = (in_m + out_m) / 2;
    const Vec3d point = start + way * middle_m;
    (spaces.bounds().holds(point) && spaces.at(point) ? in_m : out_m) = middle_m;
  }
  return start + way * in_m;
}

void add_leak(std::vector<Survey::Leak>& leaks, const Survey::Leak& part, double reach_m) {
  const auto near = std::ranges::find_if(leaks, [&](const Survey::Leak& leak) {
    return leak.in_largest == part.in_largest && norm(leak.position - part.position) < reach_m;
  });
  if (near == leaks.end()) return leaks.push_back(part);
  near->area_m2 += part.area_m2;
  near->position =
      near->position + (part.position - near->position) * (part.area_m2 / near->area_m2);
}

}  // namespace

Survey::Space Survey::whole() const {
  Space total;
  for (const Space& space : spaces) {
    total.volume_m3 += space.volume_m3;
    total.leaks_m2 += space.leaks_m2;
    total.areas_m2.resize(space.areas_m2.size());
    std::ranges::transform(space.areas_m2, total.areas_m2, total.areas_m2.begin(), std::plus());
  }
  return total;
}

Survey survey(const Mesh& mesh, const Geometry& geometry, const Spaces& spaces) {
  Survey result{measure_spaces(geometry, spaces), {}};
  for (Survey::Space& space : result.spaces) space.areas_m2.resize(mesh.surfaces.size());
  const auto largest = std::ranges::max_element(result.spaces, {}, &Survey::Space::volume_m3) -
                       result.spaces.begin();
  const double lift_m = 32 * geometry.standoff_m();
  const double reach_m = max(1.5, norm(geometry.bounds().size()) / 30);
  double total_m2 = 0;
  for (const Corners& corners : geometry.triangles()) total_m2 += area_of(corners);
  int leaked = 0;
  const Layers layers(mesh, geometry);
  Random random(0);
  for (std::int32_t index = 0; index < std::ssize(mesh.triangles); ++index) {
    const auto [a, b, c] = mesh.corners(mesh.triangles[index]);
    const Vec3d area = vector_area({a, b, c});
    const int count = static_cast<int>(std::ceil(norm(area) / total_m2 * kSamples / 2));
    for (int i = 0; i < 2 * count; ++i) {
      const double root = std::sqrt(random.uniform()), share = random.uniform();
      const Vec3d point = a + ((b - a) * (1 - share) + (c - a) * share) * root;
      const Vec3d normal = normalized(area) * (i % 2 == 0 ? 1.0 : -1.0);
      const Vec3d start = point + normal * lift_m;
      const auto number =
          geometry.visible(point + normal * (lift_m / 8), start) ? spaces.at(start) : std::nullopt;
      if (!number) continue;
      Survey::Space& space = result.spaces[*number];
      // Faces that lie on each other share the area.
      const auto faces = max<std::size_t>(geometry.nearby(point, lift_m / 8).size(), 1);
      const double area_m2 = norm(area) / count / static_cast<double>(faces);
      const std::int32_t exposed = layers.exposed(index, geometry.local(point), normal);
      space.areas_m2[mesh.triangles[exposed].surface] += area_m2;
      // By reciprocity, the surfaces together send an opening its own area's worth of rays.
      const auto u = static_cast<float>(random.uniform()), v = static_cast<float>(random.uniform());
      const Vec3d way = lambert_direction(normal.as<float>(), u, v).as<double>();
      if (std::isfinite(geometry.distance_m(start, way))) continue;
      space.leaks_m2 += area_m2;
      // Outdoors most rays leave, and a few of them show where.
      const int every = space.outdoors ? 16 : 1;
      if (++leaked % every != 0) continue;
      add_leak(result.leaks,
               {exit_of(geometry, spaces, start, way), every * area_m2, *number == largest},
               reach_m);
    }
  }
  std::ranges::stable_sort(result.leaks, {}, [](const Survey::Leak& leak) {
    return std::pair(!leak.in_largest, -leak.area_m2);
  });
  std::erase_if(result.spaces, [](const Survey::Space& space) { return space.volume_m3 == 0; });
  std::ranges::stable_sort(result.spaces, {},
                           [](const Survey::Space& space) { return -space.volume_m3; });
  return result;
}

ReverberationTimes diffuse_times(const Survey::Space& space, const std::vector<Material>& materials,
                                 const Air& air) {
  const double volume_m3 = space.volume_m3;
  const double scale = 24 * std::log(10) * volume_m3 / speed_of_sound_m_s(air);
  ReverberationTimes times{};
  for (int band = 0; band < kBands; ++band) {
    double area_m2 = space.leaks_m2, absorbing_m2 = area_m2;
    for (std::size_t surface = 0; surface < materials.size(); ++surface) {
      area_m2 += space.areas_m2[surface];
      absorbing_m2 += space.areas_m2[surface] * materials[surface].absorption[band];
    }
    const double air_m2 =
        0.4 * std::log(10) * air_attenuation_db_per_m(air, band_centre_hz(band)) * volume_m3;
    times.sabine_s[band] = scale / (absorbing_m2 + air_m2);
    times.eyring_s[band] =
        scale / (air_m2 - area_m2 * std::log(max(1 - absorbing_m2 / area_m2, 0.0)));
  }
  return times;
}

}  // namespace echofield::sim
