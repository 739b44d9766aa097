#include "learn/heatmap/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "learn/heatmap/channels.hpp"

namespace echofield::learn {
namespace {

constexpr float kTypicalTimeS = 0.6F;
constexpr float kLogTimeUnit = 0.5F;
constexpr float kDbUnit = 6;
constexpr float kTypicalHeightM = 2.8F;
/// Stands for a way that the plan does not have.
constexpr float kLongestDetourM = 20;

float typical_db(int channel) { return channel / kReportedBands == kC50 ? 5 : -5; }

template <class Channels>
using ArrayOf = std::array<float, sizeof(Channels) / sizeof(float)>;

template <class Channels>
ArrayOf<Channels> as_array(const Channels& channels) {
  return std::bit_cast<ArrayOf<Channels>>(channels);
}

float log_distance(float distance_m) { return std::log((distance_m + 0.2F) / 3); }

/// Zero for a straight way, and 1 for one that is some metres longer.
float detour(float geodesic_m, float straight_m) {
  return std::log(1 + max(0.0F, geodesic_m - straight_m)) / 1.5F;
}

ExposureChannels exposure_channels(const Exposure& e) {
  const float geodesic_m = min(e.geodesic_m, e.straight_m + kLongestDetourM);
  const float sight = e.in_sight ? 1 : 0;
  const float straight = log_distance(e.straight_m);
  const auto light = [&](int i) { return std::log(e.bounced[i] + 1e-3F) / 1.5F + 1.5F; };
  return {.straight_distance = straight,
          .geodesic_distance = log_distance(geodesic_m),
          .detour = detour(geodesic_m, e.straight_m),
          .in_sight = 2 * sight - 1,
          .distance_if_in_sight = sight * straight,
          .light = {light(0), light(1), light(2)},
          .room_extent = 2 * std::log(e.extent_m / 2)};
}

float height_feature(float height_m, Heights heights) {
  return heights == Heights::known ? 3 * std::log(clamp(height_m, 1.5F, 12.0F) / kTypicalHeightM)
                                   : 0;
}

/// A reference beside the source is nearly all direct sound, and unlike any in training. So it is
/// taken as it would be heard a little further off.
Reference stepped_back(Reference reference) {
  constexpr float kNearestM = 0.4F;
  Exposure& exposure = reference.exposure;
  if (!exposure.in_sight || exposure.straight_m >= kNearestM) return reference;
  const float ratio = exposure.straight_m / kNearestM;
  reference.sound = with_direct_scaled(reference.sound, ratio * ratio);
  exposure.straight_m = exposure.geodesic_m = kNearestM;
  return reference;
}

/// One reference, ready to be blended with the others.
struct Prepared {
  Figures figures;
  Figures residual;  ///< less the sketch's
  ArrayOf<ExposureChannels> exposure;
  std::vector<float> distances_m;
};

Prepared prepare(const FloorMap& map, const Reference& reference) {
  Prepared prepared{{}, {}, as_array(exposure_channels(reference.exposure)), {}};
  for (int c = 0; c < kMapChannels; ++c) {
    prepared.figures[c] = normalised(c, reference.sound.figures[c]);
  }
  prepared.distances_m.assign(map.grid.size(), HUGE_VALF);
  prepared.distances_m[reference.pixel] = 0;
  spread_distances(map, prepared.distances_m);
  return prepared;
}

template <std::size_t N>
void add_scaled(std::array<float, N>& sum, const std::array<float, N>& values, float weight) {
  for (std::size_t i = 0; i < N; ++i) sum[i] += weight * values[i];
}

/// How the sketch is read.
struct Fit {
  /// For each band, the place among its absorptions that gives the references' decay.
  std::array<float, kReportedBands> places{};
  int feature_set = kFeatureSet;
};

Figures fitted(const Sketched& sketched, const Fit& fit) {
  Figures figures;
  for (int c = 0; c < kMapChannels; ++c)
    figures[c] = sketched.at(fit.places[c % kReportedBands], c / kReportedBands);
  for (int band = 0; band < kReportedBands && fit.feature_set > 1; ++band) {
    figures[map_channel(kC50, band)] += sketched.bent_c50[band];
    figures[map_channel(kDrr, band)] += sketched.bent_drr[band];
  }
  return figures;
}

/// The sketch at a reference, which need not stand at the centre of its pixel.
Figures expected_at(const SourceView& view, const Reference& reference, const Fit& fit) {
  Figures figures = fitted(view.sketch.centres[reference.pixel], fit);
  const Exposure& centre = view.pixels[reference.pixel];
  if (fit.feature_set == 1 || !centre.in_sight || !reference.exposure.in_sight) return figures;
  const float ratio = max(centre.straight_m, 0.01F) / reference.exposure.straight_m;
  for (int c = 0; c < kMapChannels; ++c) figures[c] = denormalised(c, figures[c]);
  figures = with_direct_scaled(figures, ratio * ratio);
  for (int c = 0; c < kMapChannels; ++c) figures[c] = normalised(c, figures[c]);
  return figures;
}

Fit fit_sketch(const SourceView& view, std::span<const Reference> references,
               std::span<Prepared> prepared, int feature_set) {
  Fit fit{.feature_set = feature_set};
  for (std::size_t i = 0; i < references.size(); ++i) {
    const Figures& figures = prepared[i].figures;
    for (int band = 0; band < kReportedBands; ++band) {
      fit.places[band] += view.sketch.centres[references[i].pixel].place_of(
                              figures[map_channel(kT30, band)], figures[map_channel(kEdt, band)]) /
                          static_cast<float>(references.size());
    }
  }
  for (std::size_t i = 0; i < references.size(); ++i) {
    prepared[i].residual = prepared[i].figures;
    add_scaled(prepared[i].residual, expected_at(view, references[i], fit), -1);
  }
  return fit;
}

/// The references as one pixel sees them: Shepard's weights, on distances round the walls.
PixelChannels reference_channels(const FloorMap& map, int pixel,
                                 std::span<const Reference> references,
                                 std::span<const Prepared> prepared, const Figures& sketched) {
  std::array<float, kMaxReferences> weights{};
  std::array<float, kMaxReferences> straights_m{};
  std::array<float, kMaxReferences> geodesics_m{};
  float total = 0;
  for (std::size_t i = 0; i < references.size(); ++i) {
    straights_m[i] = static_cast<float>(norm(map.centre(pixel) - map.centre(references[i].pixel)));
    geodesics_m[i] = min(prepared[i].distances_m[pixel], straights_m[i] + kLongestDetourM);
    weights[i] = 1 / ((geodesics_m[i] + 0.5F) * (geodesics_m[i] + 0.5F));
    total += weights[i];
  }
  PixelChannels out{};
  out.corrected_sketch = out.sketch = sketched;
  ArrayOf<ExposureChannels> exposure{};
  float straight_m = 0;
  float geodesic_m = 0;
  for (std::size_t i = 0; i < references.size(); ++i) {
    const float share = weights[i] / total;
    add_scaled(out.corrected_sketch, prepared[i].residual, share);
    for (int band = 0; band < kReportedBands; ++band) {
      out.reference_edt += share / kReportedBands * prepared[i].figures[map_channel(kEdt, band)];
      out.reference_drr += share / kReportedBands * prepared[i].figures[map_channel(kDrr, band)];
    }
    add_scaled(exposure, prepared[i].exposure, share);
    straight_m += share * straights_m[i];
    geodesic_m += share * geodesics_m[i];
  }
  out.reference_exposure = std::bit_cast<ExposureChannels>(exposure);
  out.reference_distance = log_distance(geodesic_m);
  out.reference_detour = detour(geodesic_m, straight_m);
  out.reference_weight = std::log(total) / 2 + 1;
  out.reference_nearness = 1 / (1 + geodesic_m * geodesic_m);
  return out;
}

SceneChannels scene_channels(const FloorMap& map, const SourceView& view,
                             std::span<const Reference> references,
                             std::span<const Prepared> prepared, const Fit& fit, Heights heights) {
  const float share = 1 / static_cast<float>(references.size());
  SceneChannels out{};
  ArrayOf<ExposureChannels> exposure{};
  for (std::size_t i = 0; i < references.size(); ++i) {
    add_scaled(out.reference_figures, prepared[i].figures, share);
    add_scaled(out.reference_less_sketch, prepared[i].residual, share);
    add_scaled(exposure, prepared[i].exposure, share);
    for (int band = 0; band < kReportedBands; ++band) {
      out.reference_t20[band] +=
          share * normalised(map_channel(kT30, band), references[i].sound.t20_s[band]);
      add_scaled(out.reference_decay[band], references[i].sound.decay_db[band],
                 share / (2 * kDbUnit));
    }
  }
  float inside = 0;
  float in_sight = 0;
  float height_sum_m = 0;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    ++inside;
    in_sight += view.pixels[pixel].in_sight ? 1 : 0;
    height_sum_m += map.room_height_m[pixel];
  }
  out.reference_exposure = std::bit_cast<ExposureChannels>(exposure);
  out.fitted_absorption = fit.places;
  for (float& place : out.fitted_absorption) place -= 1.5F;
  out.reference_count = -std::log(share);
  out.floor_area = std::log(inside / 700);
  out.share_in_sight = 2 * in_sight / inside - 1;
  out.source_room_extent = 2 * std::log(view.pixels[view.source_pixel].extent_m / 2);
  out.mean_height = height_feature(height_sum_m / inside, heights);
  out.height_is_unknown = heights == Heights::known ? 0 : 1;
  return out;
}

/// Which way the beam points, how it lies to the source, and what it changes in the sketch.
PoseChannels pose_channels(const FloorMap& map, const SourceView& view, int pixel, const Fit& fit) {
  const Vec3d axis = view.beam.value().axis();
  const Vec3d way = view.source - map.centre(pixel);
  const auto facing = static_cast<float>(dot(axis, way) / (norm(way) + kPixelM));
  Figures change = fitted(view.sketch.aimed[pixel], fit);
  add_scaled(change, fitted(view.sketch.pooled[pixel], fit), -1);
  std::array<float, kQuantities.size()> mean_change{};
  for (int c = 0; c < kMapChannels; ++c)
    mean_change[c / kReportedBands] += 2 * change[c] / kReportedBands;
  return {static_cast<float>(axis.x), static_cast<float>(axis.y), facing,
          view.pixels[pixel].in_sight ? facing : 0, mean_change};
}

}  // namespace

void Features::write(int pixel, const Layout& layout, float* out) const {
  out = std::ranges::copy(pixels[pixel], out).out;
  if (pose.empty()) return;
  std::ranges::copy(pose[pixel], out);
  if (layout.flip_columns) out[0] = -out[0];
  if (layout.flip_rows) out[1] = -out[1];
  if (layout.transpose) std::swap(out[0], out[1]);
}

Reference place_reference(const FloorMap& map, const sim::Geometry& geometry,
                          const SourceView& view, Vec3d position, const ReferenceSound& sound) {
  const int pixel = anchor_pixel(map, geometry, position);
  Exposure exposure = view.pixels[pixel];
  exposure.straight_m = static_cast<float>(norm(position - view.source));
  exposure.in_sight = geometry.visible(view.source, position);
  exposure.geodesic_m =
      exposure.in_sight ? exposure.straight_m : max(exposure.geodesic_m, exposure.straight_m);
  return {sound, position, pixel, exposure};
}

float normalised(int channel, float figure) {
  if (is_time(channel)) return std::log(clamp(figure, 0.01F, 60.0F) / kTypicalTimeS) / kLogTimeUnit;
  return (clamp(figure, -60.0F, 60.0F) - typical_db(channel)) / kDbUnit;
}

float denormalised(int channel, float value) {
  if (is_time(channel)) return clamp(kTypicalTimeS * std::exp(value * kLogTimeUnit), 0.01F, 60.0F);
  return clamp(value * kDbUnit + typical_db(channel), -60.0F, 60.0F);
}

Features make_features(const FloorMap& map, const SourceView& view,
                       std::span<const Reference> given, Heights heights, Directional directional,
                       int feature_set) {
  std::vector references(given.begin(), given.end());
  if (feature_set > 1) std::ranges::transform(given, references.begin(), stepped_back);
  if (references.empty() || references.size() > kMaxReferences) {
    throw std::logic_error("the number of references is out of range");
  }
  std::vector<Prepared> prepared;
  prepared.reserve(references.size());
  for (const Reference& reference : references) prepared.push_back(prepare(map, reference));
  const Fit fit = fit_sketch(view, references, prepared, feature_set);

  Features features;
  features.pixels.resize(map.grid.size());
  const bool posed = directional == Directional::with_pose;
  if (posed && !view.beam) throw std::logic_error("a pose needs a beam");
  if (posed) features.pose.resize(map.grid.size());
  const std::vector<Sketched>& sketched = posed ? view.sketch.aimed : view.sketch.pooled;
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    features.pixels[pixel].back() = map.wall[pixel];
    if (!map.inside[pixel]) continue;
    const Exposure& exposure = view.pixels[pixel];
    const float source_m = min(exposure.geodesic_m, exposure.straight_m + kLongestDetourM);
    PixelChannels out =
        reference_channels(map, pixel, references, prepared, fitted(sketched[pixel], fit));
    out.exposure = exposure_channels(exposure);
    out.linear_source_distance = min(source_m, 40.0F) / 5 - 1;
    out.source_nearness = 2 / (1 + source_m * source_m);
    out.wall_distance = log_distance(min(exposure.wall_m, 2.0F)) + 1;
    out.room_height = height_feature(map.room_height_m[pixel], heights);
    out.broken_links = static_cast<float>(8 - std::popcount(map.links[pixel])) / 3;
    out.reference_count = static_cast<float>(std::log(references.size()));
    out.inside = 1;
    out.wall = map.wall[pixel];
    features.pixels[pixel] = as_array(out);
    if (posed) features.pose[pixel] = as_array(pose_channels(map, view, pixel, fit));
  }
  features.scene = as_array(scene_channels(map, view, references, prepared, fit, heights));
  return features;
}

}  // namespace echofield::learn
