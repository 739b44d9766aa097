#include "workflows/job/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/sound/sound.hpp"
#include "io/text/text.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/trace/tracer.hpp"
#include "workflows/job/faults.hpp"

namespace echofield::workflows {
namespace {

using ByOctave = std::array<double, kReportedBands>;

/// No real surface reflects more, or absorbs more, than this.
constexpr double kLeastAbsorption = 0.005, kMostAbsorption = 0.95;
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
        if (io::lower_case(scene.mesh.surfaces[i]) == io::lower_case(name))
          found = is_free_[i] = true;
      }
      if (found) continue;
      fail(job.place("fit.surfaces"), fmt::format("the room has no surface {}{}", io::quote(name),
                                                  io::suggest(name, scene.mesh.surfaces)));
    }
  }

  /// The gain at which all free surfaces are at the limit, or beyond it.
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

  std::vector<sim::Material> materials(const ByOctave& gains) const {
    std::vector<sim::Material> all = scene_.materials;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (int band = 0; band < kBands && is_free_[i]; ++band) {
        const double power = std::exp(gains[min(band, kReportedBands - 1)]);
        all[i].absorption[band] =
            max(clamp(1 - std::pow(reflected(i, band), power), kLeastAbsorption, kMostAbsorption),
                all[i].transmission[band]);
      }
    }
    return all;
  }

  /// The mean over the pairs that have one.
  ByOctave times_s(const ByOctave& gains) const {
    const auto scene = std::make_shared<sim::Scene>(scene_);
    scene->materials = materials(gains);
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
    return 1 - clamp(scene_.materials[surface].absorption[band], kLeastAbsorption, kMostAbsorption);
  }

  sim::Scene scene_;
  std::vector<bool> is_free_;
  sim::Settings settings_;
};

/// Seeks one octave's gain by secants, between its limits.
struct Search {
  double low, high;
  double gain = 0, slope = -1;
  double best_gain = 0, best_error = HUGE_VAL;
  double last_gain = NAN, last_error = NAN;

  /// `error` is the log of the time at `gain`, over the target.
  void learn(double error) {
    if (std::abs(error) < best_error)
      std::tie(best_gain, best_error) = std::pair(gain, std::abs(error));
    if (std::abs(gain - last_gain) > 0.05)
      slope = clamp((error - last_error) / (gain - last_gain), -3.0, -0.05);
    std::tie(last_gain, last_error) = std::pair(gain, error);
    gain = clamp(gain - clamp(error / slope, -2.0, 2.0), low, high);
  }
};

}  // namespace

void fit_materials(const io::JobFile& job, const io::Fit& fit, sim::Scene& scene) {
  constexpr int kMostTrials = 12;
  constexpr double kDone = 0.005, kMissed = 0.04;
  const std::string key = fit.rir ? "fit.rir" : "fit.t30_s";
  const ByOctave targets_s = fit.rir ? measured_times_s(existing(*fit.rir, job, key)) : fit.t30_s;
  const Trials trials(job, fit, scene);
  const ByOctave lowest = trials.gains_to(kLeastAbsorption),
                 highest = trials.gains_to(kMostAbsorption);

  std::vector<Search> searches;
  searches.reserve(kReportedBands);
  for (int band = 0; band < kReportedBands; ++band)
    searches.push_back({lowest[band], highest[band]});
  ByOctave gains{};
  const auto is_open = [&](const Search& search) {
    return !std::isnan(targets_s[&search - searches.data()]) && search.best_error > kDone &&
           search.gain != search.last_gain;
  };
  for (int trial = 0; trial < kMostTrials && std::ranges::any_of(searches, is_open); ++trial) {
    std::ranges::transform(searches, gains.begin(), &Search::gain);
    const ByOctave times_s = trials.times_s(gains);
    for (int band = 0; band < kReportedBands; ++band) {
      if (is_open(searches[band])) searches[band].learn(std::log(times_s[band] / targets_s[band]));
    }
  }

  for (int band = 0; band < kReportedBands; ++band) {
    int nearest = -kReportedBands;
    for (int other = 0; other < kReportedBands; ++other) {
      if (!std::isnan(targets_s[other]) && std::abs(other - band) < std::abs(nearest - band))
        nearest = other;
    }
    gains[band] = searches[nearest].best_gain;
    if (nearest != band || searches[band].best_error < kMissed) continue;
    const double longest_s = trials.times_s(lowest)[band];
    fail(job.place(key),
         fmt::format(
             "a T30 of {:.3g} s at {} Hz cannot be had: with absorptions from {} to {} on {}, "
             "this room has {:.3g} to {} s there",
             targets_s[band], band_centre_hz(band), kMostAbsorption, kLeastAbsorption,
             fit.surfaces.empty() ? "all its surfaces" : "the surfaces in fit.surfaces",
             trials.times_s(highest)[band],
             longest_s < kEndlessS ? fmt::format("{:.3g}", longest_s)
                                   : fmt::format("over {}", sim::kMaxSeconds)));
  }
  scene.materials = trials.materials(gains);
}

}  // namespace echofield::workflows
