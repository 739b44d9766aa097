#include "learn/heatmap/sketch.hpp"

#include <algorithm>
#include <cmath>

#include "learn/heatmap/features.hpp"
#include "sim/trace/tracer.hpp"

namespace echofield::learn {
namespace {

constexpr int kAbsorptions = kSketchAbsorptions.size();
constexpr int kUsual = 2;  ///< of the absorptions
constexpr double kScattering = 0.3;

/// Coordinates that are the same however a room is shifted, mirrored or turned by quarters. Its
/// sketch then has the same noise too, and maps follow the room exactly.
class CanonicalFrame {
 public:
  CanonicalFrame(const sim::Geometry& geometry, Vec3d source) : source_(geometry.local(source)) {}

  Vec3d operator()(Vec3d local) const {
    const auto rounded = [](double m) { return std::round(m * 1e6) / 1e6 + 0.0; };
    const double x = rounded(source_.x < 0 ? -local.x : local.x),
                 y = rounded(source_.y < 0 ? -local.y : local.y);
    const bool swapped = std::abs(source_.x) < std::abs(source_.y);
    return {swapped ? y : x, swapped ? x : y, rounded(local.z)};
  }

 private:
  Vec3d source_;
};

sim::Scene uniform_scene(const sim::Geometry& geometry, const CanonicalFrame& frame) {
  sim::Scene scene{.mesh = {}, .materials = {{}}, .sources = {}, .receivers = {}};
  scene.mesh.surfaces = {""};
  for (const sim::Corners& corners : geometry.triangles()) {
    const auto first = static_cast<std::uint32_t>(scene.mesh.vertices.size());
    for (const Vec3d& corner : corners) scene.mesh.vertices.push_back(frame(corner));
    scene.mesh.triangles.push_back({{first, first + 1, first + 2}});
  }
  scene.materials[0].absorption.fill(kSketchAbsorptions[kUsual]);
  scene.materials[0].scattering.fill(kScattering);
  return scene;
}

/// The pixels that get a receiver: all of a flat's, and as few of a hall's as pooling can bridge.
std::vector<int> receiver_pixels(const FloorMap& map, Vec3d source) {
  constexpr double kUsualPixels = 3000;
  const auto inside = static_cast<double>(std::ranges::count(map.inside, 1));
  const int stride = min(static_cast<int>(std::ceil(std::sqrt(inside / kUsualPixels))), 3);
  std::vector<int> pixels;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    const bool on_stride =
        pixel / map.grid.columns % stride == 0 && pixel % map.grid.columns % stride == 0;
    if (map.inside[pixel] && on_stride && norm(map.centre(pixel) - source) > sim::kMinSeparationM)
      pixels.push_back(pixel);
  }
  return pixels;
}

/// By receiver.
struct ReceiverParameters {
  std::vector<sim::Parameters> omnidirectional, through_beam;
  double leaked_share = 0;
};

enum class BandAxis { absorptions, octaves };

/// Without diffraction the tracer's bands can carry the absorptions, so one trace gives them all.
ReceiverParameters trace(sim::Scene scene, BandAxis axis, std::int64_t rays,
                         std::optional<sim::Beam> beam, sim::Definitions definitions) {
  if (axis == BandAxis::absorptions)
    std::ranges::copy(kSketchAbsorptions, scene.materials[0].absorption.begin());
  const sim::Settings settings{.air = {.absorption = false},
                               .solver = {.rays = rays,
                                          .image_order = 3,
                                          .diffraction = axis == BandAxis::octaves,
                                          .definitions = definitions},
                               .response = sim::kParametersOnly};
  const auto shared = std::make_shared<const sim::Scene>(std::move(scene));
  const std::int64_t count = std::ssize(shared->receivers);
  sim::Tracer tracer(settings, beam ? sim::Directions::kept : sim::Directions::left_out);
  ReceiverParameters found;
  for (std::int64_t first = 0; first < count; first += sim::kMaxUnitReceivers) {
    const sim::Unit unit{
        shared, 0, 0, first,
        static_cast<int>(min<std::int64_t>(count - first, sim::kMaxUnitReceivers))};
    const sim::Traced traced = tracer.trace({&unit, 1});
    std::ranges::copy(traced.parameters, std::back_inserter(found.omnidirectional));
    found.leaked_share = traced.reports[0].leaked_energy_share;
    if (!beam) continue;
    std::ranges::copy(beam->measure(traced.echograms, definitions),
                      std::back_inserter(found.through_beam));
  }
  return found;
}

/// Replaces those of `sketched` that the two traces define.
void overwrite(Sketched& sketched, const Figures& figures, const Figures& bent) {
  for (int absorption = 0; absorption < kAbsorptions; ++absorption) {
    for (int quantity = 0; quantity < std::ssize(kQuantities); ++quantity) {
      const int channel = map_channel(quantity, absorption);
      if (!std::isnan(figures[channel]))
        sketched.figures[absorption][quantity] = normalised(channel, figures[channel]);
    }
  }
  for (const auto& [quantity, changes] :
       {std::pair(kC50, &sketched.bent_c50), std::pair(kDrr, &sketched.bent_drr)}) {
    for (int band = 0; band < kReportedBands; ++band) {
      const int channel = map_channel(quantity, band);
      if (!std::isnan(bent[channel]))
        (*changes)[band] = normalised(channel, bent[channel]) - sketched.figures[kUsual][quantity];
    }
  }
}

}  // namespace

float Sketched::at(float place, int quantity) const {
  const int below = clamp(static_cast<int>(place), 0, kAbsorptions - 2);
  return std::lerp(figures[below][quantity], figures[below + 1][quantity],
                   place - static_cast<float>(below));
}

float Sketched::place_of(float t30, float edt) const {
  const auto decay = [](float long_time, float early_time) {
    return 0.75F * long_time + 0.25F * early_time;
  };
  const auto own = [&](int absorption) {
    return decay(figures[absorption][kT30], figures[absorption][kEdt]);
  };
  int below = 0;
  while (below < kAbsorptions - 2 && own(below + 1) > decay(t30, edt)) ++below;
  const float share = (own(below) - decay(t30, edt)) / max(own(below) - own(below + 1), 0.2F);
  return clamp(static_cast<float>(below) + share, -1.0F, kAbsorptions - 0.5F);
}

Sketch sketch_room(const FloorMap& map, const sim::Geometry& geometry, Vec3d source,
                   std::int64_t rays, std::optional<sim::Beam> beam, sim::Definitions definitions) {
  const CanonicalFrame frame(geometry, source);
  const auto own = [&](Vec3d point) { return frame(geometry.local(geometry.off_surfaces(point))); };
  std::vector<int> pixels = receiver_pixels(map, source);
  std::ranges::sort(pixels, {}, [&](int pixel) {
    const Vec3d point = frame(geometry.local(map.centre(pixel)));
    return std::pair(point.x, point.y);
  });
  sim::Scene scene = uniform_scene(geometry, frame);
  scene.sources = {own(source)};
  std::vector<Vec3d> receivers;
  for (const int pixel : pixels)
    scene.receivers.push_back(own(receivers.emplace_back(map.centre(pixel))));
  if (beam) beam = sim::Beam::along(frame(beam->axis()));
  const ReceiverParameters straight = trace(scene, BandAxis::absorptions, rays, beam, definitions);
  const ReceiverParameters bent =
      trace(std::move(scene), BandAxis::octaves, rays, beam, definitions);
  const auto pool = [&](std::span<const sim::Parameters> parameters) {
    return grown_by_a_pixel(
        map, grown_by_a_pixel(map, pool_heatmap(map, geometry, receivers, parameters)));
  };
  const auto pooled_over = [&](std::vector<Sketched> sketched,
                               auto ReceiverParameters::*microphone) {
    const Heatmap first = pool(straight.*microphone), second = pool(bent.*microphone);
    for (int pixel = 0; pixel < map.grid.size(); ++pixel)
      overwrite(sketched[pixel], first.pixels[pixel], second.pixels[pixel]);
    return sketched;
  };

  // Where no sound comes, as in a room with its door shut, the figures stay the typical ones.
  Sketch sketch;
  sketch.leaked_share = bent.leaked_share;
  sketch.pooled =
      pooled_over(std::vector<Sketched>(map.grid.size()), &ReceiverParameters::omnidirectional);
  if (beam) sketch.aimed = pooled_over(sketch.pooled, &ReceiverParameters::through_beam);
  sketch.centres = sketch.pooled;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    overwrite(sketch.centres[pixels[i]], figures_of(straight.omnidirectional[i]),
              figures_of(bent.omnidirectional[i]));
  }
  return sketch;
}

}  // namespace echofield::learn
