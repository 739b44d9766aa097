#include "sim/analysis/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/analysis/line_fit.hpp"
#include "sim/analysis/noise_floor.hpp"
#include "sim/analysis/octave_bank.hpp"

namespace echofield::sim {
namespace {

constexpr double kStepS = 0.0005;
/// Either side of the strongest arrival; also kept before the onset, where an arrival's skirt lies.
constexpr double kDirectS = 0.0025;
/// Either side of a cut, for its baseline: longer than a period of the lowest band.
constexpr double kBaselineS = 0.015;
/// How far the decay must be seen below the range of a fit: above a noise floor, or before its end.
constexpr double kNoiseMarginDb = 8;
constexpr double kCutMarginDb = 3;
/// The product of bandwidth and decay time below which a fit shows the filter, whose own is 8.
constexpr double kLeastBandwidthTime = 12;
/// The squared correlation below which a curve has steps and no slope.
constexpr double kLeastStraightness = 0.6;
/// A band with less of the strongest band's energy holds only leakage and rounding.
constexpr double kEmptyBand = 1e-10;

Figure missing(std::string why) { return {NAN, std::move(why)}; }
double decibels(double ratio) { return 10 * std::log10(ratio); }
double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

void give_no_figures(BandAnalysis& band, const std::string& why) {
  for (Figure* figure : {&band.t20_s, &band.t30_s, &band.edt_s, &band.c50_db, &band.c80_db,
                         &band.d50, &band.drr_db}) {
    *figure = missing(why);
  }
}

/// A response without offset or silence around it, with a peak of 1.
struct Signal {
  std::vector<double> samples;  ///< empty if all is silent
  double scale = 0;
  std::int64_t skipped = 0;
  std::int64_t onset = 0;
  std::int64_t peak = 0;
};

Signal prepare(std::span<const float> samples, std::int64_t skirt) {
  if (!std::ranges::all_of(samples, [](float x) { return std::isfinite(x); })) return {};
  // A recorder's constant offset would move the onset, and ring in the filters where it is cut.
  constexpr std::size_t kFewestForOffset = 16;
  const auto end = samples.last(samples.size() / 10);
  const double offset = end.size() < kFewestForOffset ? 0 : median({end.begin(), end.end()});
  while (!samples.empty() && samples.back() == offset) samples = samples.first(samples.size() - 1);

  Signal signal;
  for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
    const double size = std::abs(samples[i] - offset);
    if (size > signal.scale) {
      signal.scale = size;
      signal.peak = i;
    }
  }
  if (signal.scale == 0) return {};
  while (std::abs(samples[signal.onset] - offset) < 0.1 * signal.scale) ++signal.onset;
  signal.skipped = std::max<std::int64_t>(0, signal.onset - skirt);
  signal.onset -= signal.skipped;
  signal.peak -= signal.skipped;
  signal.samples.assign(samples.begin() + signal.skipped, samples.end());
  const double gain = 1 / signal.scale;
  for (double& sample : signal.samples) sample = (sample - offset) * gain;
  return signal;
}

/// Whether it is a few arrivals with digital silence between them: no noise, and no tail to follow.
bool is_sparse(std::span<const double> samples, std::int64_t block) {
  std::int64_t balance = 0;
  for (std::int64_t first = 0; first < std::ssize(samples); first += block) {
    const auto part = samples.subspan(first, std::min(block, std::ssize(samples) - first));
    balance += std::ranges::all_of(part, [](double x) { return std::abs(x) < 1e-9; }) ? 1 : -1;
  }
  return balance > 0;
}

/// Drift and rumble would make a step at a cut, which rings in every band. A median follows them,
/// and takes no notice of arrivals.
double baseline_at(std::span<const double> samples, std::int64_t cut, std::int64_t reach) {
  std::vector<double> near;
  for (std::int64_t i = cut - reach; i <= cut + reach; ++i) {
    near.push_back(i >= 0 && i < std::ssize(samples) ? samples[i] : 0);
  }
  return median(std::move(near));
}

/// The energy on either side of a moment. The response is cut there first and filtered afterwards,
/// so the filters' delay and ringing carry nothing across.
struct Split {
  std::int64_t first = 0;  ///< sample of the early part
  std::int64_t cut = 0;    ///< first sample of the late part
  BandEnergies early;
  BandEnergies late;  ///< from the step that holds `cut`, until the early part has rung out
};

/// One band's energy in steps, and what is known of its end.
class Band {
 public:
  Band(int index, std::span<const double> energy, DecayEnd end, std::int64_t step, double step_s)
      : index_(index), end_(end), step_(step), step_s_(step_s), after_(end.steps + 1, end.tail) {
    double running = 0;
    for (std::int64_t k = end.steps; k-- > 0;) {
      // Noise is subtracted (Chu 1978), but its fluctuations must not make the curve rise.
      running += energy[k] - end.noise;
      after_[k] = std::max(after_[k + 1], end.tail + running);
    }
  }

  double energy() const { return after_[0]; }

  /// `start` is the step at which the onset leaves the filter.
  std::vector<float> decay(std::int64_t start) const {
    std::vector<float> curve{1};
    for (std::int64_t k = start + 1; k <= end_.steps; ++k) curve.push_back(after_[k] / energy());
    return curve;
  }

  Figure time(std::span<const float> curve, double top_db, double bottom_db) const {
    const double seen_db = -decibels(curve.back());
    const double needed_db = -bottom_db + (end_.noise > 0 ? kNoiseMarginDb : kCutMarginDb);
    if (seen_db < needed_db) {
      return missing(fmt::format("the decay {} after {:.0f} dB, and {:.0f} dB are needed",
                                 end_.noise > 0 ? "meets the noise" : "is cut off",
                                 std::floor(seen_db), needed_db));
    }
    const double top = std::pow(10, top_db / 10);
    const double bottom = std::pow(10, bottom_db / 10);
    LineFit line;
    for (std::size_t k = 0; k < curve.size() && curve[k] >= bottom; ++k) {
      if (curve[k] <= top) line.add(k * step_s_, 10 * std::log10(curve[k]));
    }
    const double time_s = -60 / line.slope();
    const double least_s = kLeastBandwidthTime / OctaveBank::bandwidth_hz(index_);
    if (!(time_s >= least_s)) return missing("the decay is too short for the octave filter");
    // A strong direct sound makes a step that belongs to the early decay, if a decay follows.
    if ((top_db < 0 || end_.tail == 0) && !(line.straightness() >= kLeastStraightness)) {
      return missing("the decay falls in steps, and has no slope");
    }
    return {time_s, {}};
  }

  /// Early over late energy, in dB.
  Figure ratio(const Split& split) const {
    const double cut_steps = static_cast<double>(split.cut) / static_cast<double>(step_);
    const double early =
        sum_of(split.early[index_]) - end_.noise * (split.cut - split.first) / step_;
    const std::int64_t first = split.cut / step_;
    const std::int64_t own =
        std::clamp<std::int64_t>(end_.steps - first, 0, std::ssize(split.late[index_]));
    // The filter fills for as long as it delays, and the noise with it.
    const double noisy_steps = first + own - cut_steps - OctaveBank::delay_s(index_) / step_s_;
    const double late = sum_of(std::span(split.late[index_]).first(own)) -
                        end_.noise * std::max(0.0, noisy_steps) +
                        after_[std::min(first + own, end_.steps)];
    const double doubt = 3 * end_.tail + end_.noise * (end_.steps - cut_steps);
    if (own == 0 || early <= 0 || late <= std::max(doubt, kEmptyBand * kEmptyBand * early)) {
      return missing(end_.noise > 0  ? "the late sound is lost in the noise"
                     : end_.tail > 0 ? "the response is cut off before most of the late sound"
                                     : "there is no late sound");
    }
    return {decibels(early / late), {}};
  }

 private:
  int index_;
  DecayEnd end_;
  std::int64_t step_;
  double step_s_;
  std::vector<double> after_;  ///< the energy from each step on
};

}  // namespace

double Analysis::decay_db(int band, double time_s, double floor_db) const {
  const BandAnalysis& own = bands[band];
  if (own.decay.empty()) return floor_db;
  const double last = static_cast<double>(own.decay.size() - 1);
  const double step = std::max(0.0, time_s / step_s);
  const double level_db = decibels(own.decay[std::lround(std::min(step, last))]);
  if (step <= last) return std::max(floor_db, level_db);
  if (own.tail_time_s == 0) return floor_db;
  return std::max(floor_db, level_db - 60 * (step - last) * step_s / own.tail_time_s);
}

Parameters Analysis::parameters() const {
  Parameters result{};
  for (int band = 0; band < kReportedBands; ++band) {
    result.t30_s[band] = bands[band].t30_s.value;
    result.edt_s[band] = bands[band].edt_s.value;
    result.c50_db[band] = bands[band].c50_db.value;
    result.drr_db[band] = bands[band].drr_db.value;
  }
  return result;
}

Analysis analyze(std::span<const float> samples, double sample_rate) {
  const auto count = [&](double seconds) {
    return std::int64_t{std::llround(seconds * sample_rate)};
  };
  const std::int64_t step = std::max<std::int64_t>(1, count(kStepS));
  const Signal signal = prepare(samples, count(kDirectS));
  const std::span<const double> x = signal.samples;
  const std::int64_t length = std::ssize(x);

  Analysis analysis;
  analysis.step_s = static_cast<double>(step) / sample_rate;
  analysis.onset_s = static_cast<double>(signal.skipped + signal.onset) / sample_rate;
  if (x.empty() || sample_rate > kMaxAnalysisRate) {
    const std::string why = x.empty()
                                ? "there is no sound"
                                : fmt::format("the sample rate is above {} Hz", kMaxAnalysisRate);
    for (BandAnalysis& band : analysis.bands) give_no_figures(band, why);
    return analysis;
  }

  const OctaveBank bank(sample_rate);
  const std::int64_t ring = count(OctaveBank::kRingS) / step + 1;
  const bool complete = length <= count(4 * kDirectS) || is_sparse(x, 10 * step);
  const BandEnergies energies = bank.energies(x, 0, 0, step, length / step + (complete ? ring : 0));
  const auto split_at = [&](std::int64_t first, std::int64_t cut) {
    const std::int64_t within = std::min(cut, length);
    const double baseline = baseline_at(x, cut, count(kBaselineS));
    const auto early = x.subspan(first, within - first);
    return Split{first, cut,
                 bank.energies(early, baseline, 0, step, std::ssize(early) / step + ring),
                 bank.energies(x.subspan(within), baseline, cut % step, step, ring)};
  };
  const Split at_50 = split_at(0, signal.onset + count(0.05));
  const Split at_80 = split_at(0, signal.onset + count(0.08));
  const Split direct = split_at(std::max<std::int64_t>(0, signal.peak - count(kDirectS)),
                                signal.peak + count(kDirectS) + 1);

  double strongest = 0;
  for (const auto& energy : energies) strongest = std::max(strongest, sum_of(energy));
  for (int index = 0; index < kReportedBands; ++index) {
    BandAnalysis& result = analysis.bands[index];
    const std::vector<double>& energy = energies[index];
    if (!bank.covers(index)) {
      give_no_figures(result, "the band reaches above half the sample rate");
      continue;
    }
    if (sum_of(energy) <= kEmptyBand * strongest) {
      give_no_figures(result, "there is no sound in the band");
      continue;
    }
    const DecayEnd end =
        complete ? DecayEnd{std::ssize(energy)}
                 : find_decay_end(energy, analysis.step_s, OctaveBank::bandwidth_hz(index));
    const Band band(index, energy, end, step, analysis.step_s);
    // With less than 10 dB of decay in sight, too much of the energy would be a guess.
    if (end.steps == 0 || band.energy() <= 10 * end.tail) {
      give_no_figures(result, "no decay is seen: the response is too short or too noisy");
      continue;
    }
    result.energy = band.energy() * signal.scale * signal.scale;
    result.tail_time_s = end.slope_db < 0 ? -60 * analysis.step_s / end.slope_db : 0;
    result.decay = band.decay((signal.onset + count(OctaveBank::delay_s(index)) + step / 2) / step);
    result.edt_s = band.time(result.decay, 0, -10);
    result.t20_s = band.time(result.decay, -5, -25);
    result.t30_s = band.time(result.decay, -5, -35);
    result.c50_db = band.ratio(at_50);
    result.c80_db = band.ratio(at_80);
    result.drr_db = band.ratio(direct);
    result.d50 = {1 / (1 + std::pow(10, -result.c50_db.value / 10)), result.c50_db.why_missing};
  }
  return analysis;
}

}  // namespace echofield::sim
