#include "workflows/job/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "io/sound/sound.hpp"
#include "io/text/text.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/trace/tracer.hpp"
#include "workflows/job/faults.hpp"
#include "workflows/job/gain_search.hpp"

namespace echofield::workflows {
namespace {

using ByOctave = std::array<double, kReportedBands>;

struct Absorptions {
  double least, most;
};
/// Building materials stay within the first. The second is for the times that need more: those of a
/// reverberation chamber, or of an anechoic one.
constexpr Absorptions kUsualAbsorptions{0.005, 0.95}, kExtremeAbsorptions{0.0001, 0.999};
using Limits = std::array<Absorptions, kReportedBands>;
/// The logarithm of a time over its target.
constexpr double kMissed = 0.04;
/// Stands for a decay that outlasts the trace.
constexpr double kEndlessS = 2 * sim::kMaxSeconds;

/// NaN in the octaves where the response gives no time.
ByOctave measured_times_s(const std::filesystem::path& path) {
  const io::Sound sound = io::read_sound(path);
  const sim::Analysis analysis = sim::analyze(sound.channels.front(), sound.sample_rate);
  ByOctave times_s{};
  std::ranges::transform(analysis.bands, times_s.begin(), [](const sim::BandAnalysis& band) {
    return std::isnan(band.t30_s.value) ? band.t20_s.value : band.t30_s.value;
  });
  if (std::ranges::all_of(times_s, [](double time_s) { return std::isnan(time_s); })) {
    fail(path.string(), "it gives no reverberation time in any octave; at 1 kHz, " +
                            analysis.bands[3].t20_s.why_missing);
  }
  return times_s;
}

std::vector<Vec3d> spread(const std::vector<Vec3d>& points, std::size_t most) {
  std::vector<Vec3d> some;
  for (std::size_t i = 0; i < points.size(); i += divide_up(points.size(), most))
    some.push_back(points[i]);
  return some;
}

/// A gain g turns each free surface's 1 - α into its power of exp(g). That keeps the surfaces in
/// order and within 0..1, and Eyring's time falls in proportion to exp(-g).
class Trials {
 public:
  Trials(const io::JobFile& job, const io::Fit& fit, const sim::Scene& scene)
      : scene_{scene.mesh, scene.materials,
               fit.source ? std::vector{*fit.source} : spread(scene.sources, 4),
               fit.receiver ? std::vector{*fit.receiver} : spread(scene.receivers, 32)},
        is_free_(scene.materials.size(), fit.surfaces.empty()),
        settings_{.air = job.settings.air,
                  .solver = job.settings.solver,
                  .response = {.seconds = 0.001}} {
    settings_.solver.rays = 60'000 / std::ssize(scene_.sources);
    for (const std::string& name : fit.surfaces) {
      bool found = false;
      for (std::size_t i = 0; i < is_free_.size(); ++i) {
        if (io::folded(scene.mesh.surfaces[i]) == io::folded(name)) found = is_free_[i] = true;
      }
      if (found) continue;
      fail(job.place("fit.surfaces"), fmt::format("the room has no surface {}{}", io::quote(name),
                                                  io::suggest(name, scene.mesh.surfaces)));
    }
  }

  /// The gains at which all free surfaces are at a limit, or beyond it.
  ByOctave gains_to(double limit) const {
    ByOctave gains{};
    for (int band = 0; band < kReportedBands; ++band) {
      std::vector<double> each;
      for (std::size_t i = 0; i < is_free_.size(); ++i) {
        if (is_free_[i])
          each.push_back(std::log(std::log(1 - limit) / std::log(reflected(i, band))));
      }
      gains[band] = limit < 0.5 ? std::ranges::min(each) : std::ranges::max(each);
    }
    return gains;
  }

  std::vector<sim::Material> materials(const ByOctave& gains, const Limits& limits) const {
    std::vector<sim::Material> all = scene_.materials;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (int band = 0; band < kBands && is_free_[i]; ++band) {
        const int octave = min(band, kReportedBands - 1);
        const double power = std::exp(gains[octave]);
        all[i].absorption[band] = max(clamp(1 - std::pow(reflected(i, band), power),
                                            limits[octave].least, limits[octave].most),
                                      all[i].transmission[band]);
      }
    }
    return all;
  }

  /// The mean over the pairs that have one.
  ByOctave times_s(const ByOctave& gains, const Limits& limits) const {
    const auto scene = std::make_shared<sim::Scene>(scene_);
    scene->materials = materials(gains, limits);
    std::vector<sim::Unit> units;
    for (std::int64_t source = 0; source < std::ssize(scene->sources); ++source)
      units.push_back({scene, 0, source, 0, static_cast<int>(scene->receivers.size())});
    const sim::Traced traced = sim::Tracer(settings_, sim::Directions::left_out).trace(units);
    const bool decayed = std::ranges::all_of(traced.reports, &sim::TraceReport::decayed);
    ByOctave means_s{};
    for (int band = 0; band < kReportedBands; ++band) {
      double count = 0;
      for (const sim::Parameters& pair : traced.parameters) {
        if (!std::isnan(pair.t30_s[band]))
          means_s[band] += (pair.t30_s[band] - means_s[band]) / ++count;
      }
      if (count == 0) means_s[band] = decayed ? 1e-3 : kEndlessS;
    }
    return means_s;
  }

 private:
  double reflected(std::size_t surface, int band) const {
    return 1 - clamp(scene_.materials[surface].absorption[band], kUsualAbsorptions.least,
                     kUsualAbsorptions.most);
  }

  sim::Scene scene_;
  std::vector<bool> is_free_;
  sim::Settings settings_;
};

/// All octaves that have a target are sought in the same traces.
std::vector<GainSearch> search_gains(const Trials& trials, const ByOctave& targets_s,
                                     Absorptions absorptions) {
  const ByOctave lowest = trials.gains_to(absorptions.least),
                 highest = trials.gains_to(absorptions.most);
  std::vector<GainSearch> searches;
  searches.reserve(kReportedBands);
  for (int band = 0; band < kReportedBands; ++band)
    searches.emplace_back(lowest[band], highest[band]);
  const auto is_open = [&](const GainSearch& search) {
    return !std::isnan(targets_s[&search - searches.data()]) && !search.is_over();
  };
  Limits limits;
  limits.fill(absorptions);
  while (std::ranges::any_of(searches, is_open)) {
    ByOctave gains{};
    std::ranges::transform(searches, gains.begin(), &GainSearch::gain);
    const ByOctave times_s = trials.times_s(gains, limits);
    for (int band = 0; band < kReportedBands; ++band) {
      if (is_open(searches[band])) searches[band].learn(std::log(times_s[band] / targets_s[band]));
    }
  }
  return searches;
}

}  // namespace

void fit_materials(const io::JobFile& job, const io::Fit& fit, sim::Scene& scene) {
  const std::string key = fit.rir ? "fit.rir" : "fit.t30_s";
  const ByOctave targets_s = fit.rir ? measured_times_s(existing(*fit.rir, job, key)) : fit.t30_s;
  const Trials trials(job, fit, scene);
  ByOctave gains{}, unmet_s = targets_s;
  Limits limits{};
  std::vector<GainSearch> searches;
  for (const Absorptions absorptions : {kUsualAbsorptions, kExtremeAbsorptions}) {
    searches = search_gains(trials, unmet_s, absorptions);
    for (int band = 0; band < kReportedBands; ++band) {
      if (std::isnan(unmet_s[band])) continue;
      const auto [gain, error] = searches[band].best();
      std::tie(gains[band], limits[band]) = std::pair(gain, absorptions);
      if (std::abs(error) < kMissed) unmet_s[band] = NAN;
    }
  }

  for (int band = 0; band < kReportedBands; ++band) {
    int nearest = -kReportedBands;
    for (int other = 0; other < kReportedBands; ++other) {
      if (!std::isnan(targets_s[other]) && std::abs(other - band) < std::abs(nearest - band))
        nearest = other;
    }
    std::tie(gains[band], limits[band]) = std::pair(gains[nearest], limits[nearest]);
    if (std::isnan(unmet_s[band])) continue;
    const auto [least, most] = std::ranges::minmax(std::views::values(searches[band].errors()));
    const double longest_s = targets_s[band] * std::exp(most);
    fail(job.place(key),
         fmt::format(
             "a T30 of {:.3g} s at {} Hz cannot be had: with absorptions from {} to {} on {}, "
             "this room has {:.3g} to {} s there",
             targets_s[band], band_centre_hz(band), kExtremeAbsorptions.most,
             kExtremeAbsorptions.least,
             fit.surfaces.empty() ? "all its surfaces" : "the surfaces in fit.surfaces",
             targets_s[band] * std::exp(least),
             longest_s < 0.99 * kEndlessS ? fmt::format("{:.3g}", longest_s)
                                          : fmt::format("over {}", sim::kMaxSeconds)));
  }
  scene.materials = trials.materials(gains, limits);
}

}  // namespace echofield::workflows
