#include "workflows/library/job/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/sound/sound.hpp"
#include "io/text/text.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/trace/tracer.hpp"
#include "workflows/library/job/faults.hpp"
#include "workflows/library/job/gain_search.hpp"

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
constexpr double kClose = 0.005, kCloseInNoise = 0.02, kMissed = 0.04;
/// They stand for a decay that is too short to measure, and one that outlasts the trace.
constexpr double kNoDecayS = 1e-3, kEndlessS = 2 * sim::kMaxSeconds;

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
                  .response = sim::kParametersOnly} {
    set_effort(0, 1);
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

  /// Later trials take this seed, and this many times the rays.
  void set_effort(std::uint64_t seed, int factor) {
    settings_.seed = seed;
    settings_.solver.rays = factor * 60'000 / std::ssize(scene_.sources);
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
      if (count == 0) means_s[band] = decayed ? kNoDecayS : kEndlessS;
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
                                     const Limits& limits, const ByOctave& starts,
                                     double tolerance) {
  std::vector<GainSearch> searches;
  searches.reserve(kReportedBands);
  for (int band = 0; band < kReportedBands; ++band)
    searches.emplace_back(trials.gains_to(limits[band].least)[band],
                          trials.gains_to(limits[band].most)[band], starts[band], tolerance);
  const auto is_open = [&](const GainSearch& search) {
    return !std::isnan(targets_s[&search - searches.data()]) && !search.is_over();
  };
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

/// Whether other seeds give other times, as they do where the decay hangs on a few rays.
bool is_noisy(Trials trials, const ByOctave& targets_s, const ByOctave& gains,
              const Limits& limits) {
  constexpr double kNoisy = 0.025;
  for (const std::uint64_t seed : {1, 2}) {
    trials.set_effort(seed, 1);
    const ByOctave times_s = trials.times_s(gains, limits);
    for (int band = 0; band < kReportedBands; ++band) {
      if (std::abs(std::log(times_s[band] / targets_s[band])) > kNoisy) return true;
    }
  }
  return false;
}

/// "0.83 s", or "0.476 or 0.537 s" where the time jumps past its target.
std::string nearest_times(const GainSearch& search, double target_s) {
  double below = -HUGE_VAL, above = HUGE_VAL;
  for (const auto& [gain, error] : search.errors()) {
    if (error < 0) below = max(below, error);
    if (error > 0) above = min(above, error);
  }
  std::vector<std::string> times;
  for (const double time_s : {target_s * std::exp(below), target_s * std::exp(above)}) {
    if (time_s > 1.01 * kNoDecayS && std::isfinite(time_s))
      times.push_back(time_s < 0.99 * kEndlessS ? fmt::format("{:.3g}", time_s)
                                                : fmt::format("over {}", sim::kMaxSeconds));
  }
  return times.empty() ? "no decay" : fmt::format("{} s", fmt::join(times, " or "));
}

}  // namespace

std::vector<sim::Material> fit_materials(const io::JobFile& job, const io::Fit& fit,
                                         const sim::Scene& scene) {
  const std::string key = fit.rir ? "fit.rir" : "fit.t30_s";
  const ByOctave targets_s = fit.rir ? measured_times_s(existing(*fit.rir, job, key)) : fit.t30_s;
  Trials trials(job, fit, scene);
  ByOctave gains{}, unmet_s = targets_s;
  Limits limits;
  limits.fill(kUsualAbsorptions);
  std::vector<GainSearch> searches;
  const auto search = [&](double tolerance) {
    searches = search_gains(trials, unmet_s, limits, gains, tolerance);
    for (int band = 0; band < kReportedBands; ++band) {
      if (std::isnan(unmet_s[band]) || std::abs(searches[band].best().second) >= kMissed) continue;
      gains[band] = searches[band].best().first;
      unmet_s[band] = NAN;
    }
  };
  search(kClose);
  for (int band = 0; band < kReportedBands; ++band) {
    if (std::isnan(unmet_s[band])) continue;
    // The least absorption takes longest to trace, so it is tried only if it is needed.
    const bool too_short = searches[band].errors().begin()->second < 0;
    limits[band] = {(too_short ? kExtremeAbsorptions : kUsualAbsorptions).least,
                    kExtremeAbsorptions.most};
  }
  search(kClose);
  for (int band = 0; band < kReportedBands; ++band) {
    if (std::isnan(unmet_s[band])) continue;
    fail(job.place(key),
         fmt::format(
             "a T30 of {:.3g} s at {} Hz cannot be had: with absorptions from {} to {} on {}, "
             "the nearest that this room has there is {}",
             targets_s[band], band_centre_hz(band), kExtremeAbsorptions.most,
             kExtremeAbsorptions.least,
             fit.surfaces.empty() ? "all its surfaces" : "the surfaces in fit.surfaces",
             nearest_times(searches[band], targets_s[band])));
  }
  if (is_noisy(trials, targets_s, gains, limits)) {
    trials.set_effort(0, 8);
    unmet_s = targets_s;
    search(kCloseInNoise);
  }

  for (int band = 0; band < kReportedBands; ++band) {
    int nearest = -kReportedBands;
    for (int other = 0; other < kReportedBands; ++other) {
      if (!std::isnan(targets_s[other]) && std::abs(other - band) < std::abs(nearest - band))
        nearest = other;
    }
    std::tie(gains[band], limits[band]) = std::pair(gains[nearest], limits[nearest]);
  }
  return trials.materials(gains, limits);
}

}  // namespace echofield::workflows
