#include "sim/analysis/noise_floor.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "sim/analysis/line_fit.hpp"

namespace echofield::sim {
namespace {

// Each lies within the range that Lundeby et al. recommend.
constexpr double kAboveNoiseDb = 7;  ///< where the late decay's line ends
constexpr double kLateRangeDb = 20;  ///< that the line covers
constexpr double kIntoNoiseDb = 10;  ///< of decay from the crossing to where noise is measured
constexpr double kIntervalDb = 2.5;  ///< of decay in one averaging interval
constexpr int kIterations = 5;

/// A silence that is longer than this, and than all before it, ends the decay: what follows is a
/// disturbance and no echo.
constexpr double kLongestGapS = 0.1;

double floored_db(double ratio) { return 10 * std::log10(std::max(ratio, 1e-200)); }

struct LateDecay {
  LineFit line;      ///< dB over steps
  std::int64_t end;  ///< the step after the last that was fitted

  bool falls() const { return line.slope() < 0; }
  /// The energy from a step on.
  double remaining(std::int64_t step) const {
    return std::pow(10, line.at(step) / 10) * -10 / (std::log(10) * line.slope());
  }
  DecayEnd continued(std::int64_t steps, double noise) const {
    return {steps, noise, remaining(steps), line.slope()};
  }
};

class Envelope {
 public:
  Envelope(std::span<const double> energy, double step_s, double bandwidth_hz)
      : after_(energy.size() + 1),
        size_(std::ssize(energy)),
        step_s_(step_s),
        freedom_per_step_(step_s * bandwidth_hz) {
    // Summed from the end, so that the quiet part keeps its digits.
    for (std::int64_t k = size_; k-- > 0;) after_[k] = after_[k + 1] + energy[k];
  }

  std::int64_t size() const { return size_; }
  std::int64_t last_tenth() const { return size_ - std::max<std::int64_t>(1, size_ / 10); }
  double mean(std::int64_t from, std::int64_t to) const {
    return (after_[from] - after_[to]) / static_cast<double>(to - from);
  }

  /// Long enough to average the band's fluctuations, short enough to see the decay.
  std::int64_t interval(double wanted_steps) const {
    const double steps = std::min(std::max(wanted_steps, 2 / freedom_per_step_), size_ / 10.0);
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(steps));
  }

  /// The end of the part from `from` on that is trusted to show the noise: a fade-out may follow.
  std::int64_t unfaded(std::int64_t from) const {
    return std::min(size_ - (size_ - from) / 3, from + 1 + from * 3 / 5);
  }

  /// Whether the level holds from `from` on, as far as the band's fluctuations let one tell.
  bool is_level(std::int64_t from) const {
    const std::int64_t half = (unfaded(from) - from) / 2;
    return half > 0 && !exceeds(mean(from, from + half), mean(from + half, from + 2 * half), half);
  }

  /// Whether one mean over so many steps is clearly above another.
  bool exceeds(double energy, double other, std::int64_t steps) const {
    const double deviation_db = 4.34 * std::sqrt(2 / (freedom_per_step_ * steps));
    return floored_db(energy) - floored_db(other) >= 1 + 2 * deviation_db;
  }

  /// The first level stretch from `from` on; at the latest, the last tenth.
  std::int64_t noise_start(std::int64_t from) const {
    while (from < last_tenth() && !is_level(from)) from += (size_ - from + 2) / 3;
    return std::min(from, last_tenth());
  }

  /// Fits the last `range_db` above `bottom_db`, leaving out the strongest interval and all before
  /// it where enough remain.
  std::optional<LateDecay> fit(std::int64_t interval, double bottom_db, double range_db) const {
    std::vector<double> levels(size_ / interval);
    for (std::int64_t i = 0; i < std::ssize(levels); ++i) {
      levels[i] = floored_db(mean(i * interval, (i + 1) * interval));
    }
    const std::int64_t peak = std::ranges::max_element(levels) - levels.begin();
    if (levels[peak] <= bottom_db) return std::nullopt;
    const auto gap = static_cast<std::int64_t>(kLongestGapS / step_s_) / interval;
    std::int64_t first = peak;
    std::int64_t last = peak;
    for (std::int64_t i = peak; i < std::ssize(levels) && i - last <= 1 + std::max(gap, last);
         ++i) {
      if (levels[i] > bottom_db) last = i;
      if (levels[i] > bottom_db + range_db) first = i;
    }
    // A direct sound, or the silence that follows it, is no part of the late decay.
    constexpr std::int64_t kFewest = 4;
    if (last - first > kFewest) {
      first = std::max_element(&levels[first + 1], &levels[last - kFewest + 2]) - levels.data();
    } else {
      first = std::max(peak, last - kFewest + 1);
    }
    if (first == last) last = std::min(last + 1, std::ssize(levels) - 1);
    LateDecay late{{}, (last + 1) * interval};
    for (std::int64_t i = first; i <= last; ++i) {
      late.line.add((i + 0.5) * interval, std::max(levels[i], bottom_db - kAboveNoiseDb));
    }
    return late;
  }

 private:
  std::vector<double> after_;
  std::int64_t size_;
  double step_s_;
  double freedom_per_step_;  ///< independent values: the product of bandwidth and time
};

}  // namespace

DecayEnd find_decay_end(std::span<const double> energy, double step_s, double bandwidth_hz) {
  const Envelope envelope(energy, step_s, bandwidth_hz);
  const std::int64_t size = envelope.size();
  if (size < 10) return {};

  std::int64_t from = envelope.noise_start(size / 2);
  double noise = envelope.mean(from, envelope.unfaded(from));
  std::int64_t interval = envelope.interval(std::max(0.01 / step_s, 3 / (step_s * bandwidth_hz)));
  auto late = envelope.fit(interval, floored_db(noise) + kAboveNoiseDb, HUGE_VAL);
  if (!late) return {};
  // Echoes that do not fall: there is nothing to continue, and as much again as the noise
  // among them may be hidden.
  if (!late->falls()) return {late->end, noise, noise * late->end};

  const auto crossing = [&](double below_db) {
    const double step = late->line.reaches(floored_db(noise) - below_db);
    return static_cast<std::int64_t>(std::clamp<double>(step, late->end, size));
  };
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    interval = envelope.interval(-kIntervalDb / late->line.slope());
    from = envelope.noise_start(crossing(kIntoNoiseDb));
    noise = envelope.mean(from, envelope.unfaded(from));
    const auto next = envelope.fit(interval, floored_db(noise) + kAboveNoiseDb, kLateRangeDb);
    if (!next || !next->falls()) break;
    late = next;
  }

  // A floor stands clear of where the decay would be by then.
  const std::int64_t to = envelope.unfaded(from);
  const double decay =
      (late->remaining(from) - late->remaining(to)) / static_cast<double>(to - from);
  if (envelope.exceeds(noise, decay, to - from)) {
    noise -= decay;
    return late->continued(crossing(0), noise);
  }
  const auto last =
      envelope.fit(interval, floored_db(envelope.mean(envelope.last_tenth(), size)) - 3,
                   kLateRangeDb + kAboveNoiseDb);
  return (last && last->falls() ? last : late)->continued(size, 0);
}

}  // namespace echofield::sim
