#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "sim/core/portable.hpp"

namespace echofield::workflows {

/// Seeks the gain at which one octave's error is zero. Secants find it in a few trials where more
/// absorption always shortens the decay. In a corridor it does not, once the echoes between the
/// ends stand out, so then the whole range is scanned, and the first crossing is closed in on.
class GainSearch {
 public:
  /// It ends at an error below `tolerance`.
  GainSearch(double low, double high, double start, double tolerance)
      : low_(low), high_(high), tolerance_(tolerance), gain_(clamp(start, low, high)) {}

  bool is_over() const { return over_; }
  /// To be tried next.
  double gain() const { return gain_; }
  /// Every error so far, by gain: the log of the time over the target.
  const std::map<double, double>& errors() const { return errors_; }
  std::pair<double, double> best() const {
    return *std::ranges::min_element(errors_, {},
                                     [](const auto& trial) { return std::abs(trial.second); });
  }

  void learn(double error) {
    constexpr int kMostSecants = 6, kScanSteps = 16, kMostTrials = 40;
    errors_[gain_] = error;
    over_ = std::abs(error) < tolerance_ || ++trials_ == kMostTrials;
    if (over_) return;
    if (std::abs(gain_ - last_gain_) > 0.05)
      slope_ = clamp((error - last_error_) / (gain_ - last_gain_), -3.0, -0.05);
    std::tie(last_gain_, last_error_) = std::pair(gain_, error);
    gain_ = clamp(gain_ - clamp(error / slope_, -2.0, 2.0), low_, high_);
    if (trials_ < kMostSecants && !errors_.contains(gain_)) return;
    trials_ = max(trials_, kMostSecants);
    if (close_in()) return;
    if (scanned_ <= kScanSteps) {
      gain_ = std::lerp(low_, high_, static_cast<double>(scanned_++) / kScanSteps);
    } else {
      over_ = !look_beside_best();
    }
  }

 private:
  /// Nearer than this, two gains differ by noise or by a jump.
  static constexpr double kNarrowest = 0.004;

  bool close_in() {
    const auto before = std::ranges::adjacent_find(errors_, [](const auto& a, const auto& b) {
      return a.second * b.second < 0 && b.first - a.first > kNarrowest;
    });
    if (before == errors_.end()) return false;
    const auto after = std::next(before);
    const double share = before->second / (before->second - after->second);
    gain_ = std::lerp(before->first, after->first, clamp(share, 0.25, 0.75));
    return true;
  }

  /// The shortest time may lie between two steps of the scan.
  bool look_beside_best() {
    const auto nearest = errors_.find(best().first);
    const double below =
        nearest == errors_.begin() ? 0 : nearest->first - std::prev(nearest)->first;
    const double above =
        std::next(nearest) == errors_.end() ? 0 : std::next(nearest)->first - nearest->first;
    gain_ = nearest->first + (above > below ? above : -below) / 2;
    return max(above, below) > 10 * kNarrowest;
  }

  double low_, high_, tolerance_, gain_;
  double slope_ = -1, last_gain_ = NAN, last_error_ = NAN;
  std::map<double, double> errors_;
  int trials_ = 0, scanned_ = 0;
  bool over_ = false;
};

}  // namespace echofield::workflows
