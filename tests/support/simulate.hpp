#pragma once

/// Runs the solver on a scene, and reads its echograms.

#include <numeric>
#include <vector>

#include "sim/echogram/layout.hpp"
#include "sim/render/renderer.hpp"
#include "sim/trace/tracer.hpp"

namespace echofield::test {

inline constexpr double kSpeedOfSound = 343.2;

inline sim::Settings without_air(std::uint64_t seed = 1) {
  sim::Settings settings;
  settings.seed = seed;
  settings.air.absorption = false;
  return settings;
}

/// For tests of the paths alone.
inline sim::Settings with_few_rays(int image_order = 3) {
  sim::Settings settings = without_air();
  settings.solver = {.rays = 16, .image_order = image_order};
  return settings;
}

inline sim::Settings geometrical(sim::Settings settings) {
  settings.solver.diffraction = false;
  return settings;
}

inline std::vector<sim::Unit> units_of(const sim::Scene& scene) {
  const auto shared = std::make_shared<const sim::Scene>(scene);
  std::vector<sim::Unit> units;
  for (std::int64_t source = 0; source < std::ssize(scene.sources); ++source) {
    units.push_back({shared, 0, source, 0, static_cast<int>(scene.receivers.size())});
  }
  return units;
}

inline sim::Traced trace(const sim::Scene& scene, const sim::Settings& settings = without_air()) {
  return sim::Tracer(settings, sim::Directions::kept).trace(units_of(scene));
}

inline std::vector<float> render(const sim::Echograms& echograms, std::size_t row,
                                 const sim::Response& response) {
  sim::Renderer renderer(response);
  const std::span<const float> samples = renderer.render(echograms, row, 1);
  return {samples.begin(), samples.end()};
}

inline std::span<const sim::StoredPath> paths_of(const sim::Traced& traced, std::size_t row) {
  const sim::EchogramView view{traced.echograms[row].data()};
  return {view.paths(), view.header().paths};
}

/// The energy of paths and tail in a band, between two times since emission.
inline double energy_of(const sim::Traced& traced, std::size_t row, int band = 3,
                        double from_ms = 0, double to_ms = 1e9) {
  const sim::EchogramView view{traced.echograms[row].data()};
  double energy = 0;
  for (const sim::StoredPath& path : paths_of(traced, row)) {
    if (path.delay_ms >= from_ms && path.delay_ms < to_ms) energy += path.levels.energy()[band];
  }
  for (int bin = 0; bin < view.header().bins; ++bin) {
    const double start_ms = view.header().origin_ms + sim::bin_start_ms(bin);
    const double overlap_ms =
        min(start_ms + sim::bin_width_ms(bin), to_ms) - max(start_ms, from_ms);
    energy += view.tail()[bin].energy()[band] * max(overlap_ms, 0.0) / sim::bin_width_ms(bin);
  }
  return energy;
}

inline double energy_of(std::span<const float> samples) {
  return std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0);
}

inline double db(double ratio) { return 10 * std::log10(ratio); }

}  // namespace echofield::test
