#include "sim/analysis/onset.hpp"

#include <algorithm>
#include <vector>

#include "sim/core/pack_math.hpp"
#include "sim/core/parameters.hpp"

namespace echofield::sim {
namespace {

/// The size of a signal's part below 7 kHz, which any rate from 16 kHz holds, at points about 20 µs
/// apart.
class LowPassed {
 public:
  LowPassed(std::span<const float> samples, double rate)
      : samples_(samples),
        phases_(clamp(static_cast<int>(std::ceil(kPointsPerS / rate)), 1, 8)),
        stride_(max(static_cast<int>(rate / kPointsPerS), 1)) {
    constexpr double kReachS = 0.001, kCutoffHz = 7000;
    const double cutoff = min(kCutoffHz / rate, 0.5);
    const double reach = max(kReachS * rate, 8.0);
    taps_ = divide_up(2 * static_cast<int>(reach + 2), kBands) * kBands;
    for (int phase = 0; phase < phases_; ++phase) {
      for (int tap = 0; tap < taps_; ++tap) {
        const double t = tap - 0.5 * taps_ - static_cast<double>(phase) / phases_;
        const double sinc = t == 0 ? 2 * cutoff : std::sin(2 * kPi * cutoff * t) / (kPi * t);
        const double window = std::abs(t) < reach ? (1 + std::cos(kPi * t / reach)) / 2 : 0;
        table_.push_back(static_cast<float>(sinc * window));
      }
    }
  }

  double samples_per_point() const { return static_cast<double>(stride_) / phases_; }

  float operator[](std::int64_t point) const {
    const std::int64_t first = point * stride_ / phases_ - taps_ / 2;
    const float* taps = &table_[point % phases_ * taps_];
    if (first >= 0 && first + taps_ <= std::ssize(samples_)) {
      Bands total = 0;
      for (int i = 0; i < taps_; i += kBands)
        total = fma(Bands::load(taps + i), Bands::load(&samples_[first + i]), total);
      return std::abs(sum(total));
    }
    float total = 0;
    for (std::int64_t n = max<std::int64_t>(first, 0); n < min(first + taps_, std::ssize(samples_));
         ++n)
      total += taps[n - first] * samples_[n];
    return std::abs(total);
  }

 private:
  static constexpr double kPointsPerS = 48000;

  std::span<const float> samples_;
  int phases_, stride_, taps_ = 0;
  std::vector<float> table_;
};

/// A signal's energy in blocks of about a millisecond.
class BlockEnergies {
 public:
  BlockEnergies(std::span<const float> samples, double rate)
      : block_(max<std::int64_t>(std::llround(rate / 1000), 1)),
        before_(divide_up(std::ssize(samples), block_) + 1) {
    for (std::int64_t i = 1; i < std::ssize(before_); ++i) {
      double energy = 0;
      for (std::int64_t n = (i - 1) * block_; n < min(i * block_, std::ssize(samples)); ++n)
        energy += samples[n] * samples[n];
      before_[i] = before_[i - 1] + energy;
    }
  }

  /// Of the blocks between two places, in samples.
  double between(double from, double to) const { return before(to) - before(from); }

  /// Where the stretch of this length with the most energy starts.
  double heaviest(double length) const {
    double best = 0;
    for (std::int64_t i = 1; i < std::ssize(before_); ++i) {
      const auto start = static_cast<double>(i * block_);
      if (between(start, start + length) > between(best, best + length)) best = start;
    }
    return best;
  }

 private:
  double before(double place) const {
    return before_[min(static_cast<std::int64_t>(place) / block_, std::ssize(before_) - 1)];
  }

  std::int64_t block_;
  std::vector<double> before_;
};

constexpr double kShortestGapS = 0.02, kAlwaysStrayS = 0.25;

/// Sound that came through the room would have made it ring. So a sound is stray if the gap after
/// it is far quieter than the reverberation that follows the gap: by nearly 30 dB for the shortest,
/// and by less the longer it is.
bool ends_a_stray_sound(const BlockEnergies& energies, double from, double to, double rate) {
  const double gap_s = (to - from) / rate, direct = 2 * kDirectS * rate, half = (to - from) / 2;
  if (gap_s < kShortestGapS) return false;
  const double contrast = std::pow(1e3, 1 - gap_s / kAlwaysStrayS);
  return contrast * energies.between(to - half - direct, to - direct) <
         energies.between(to + direct, to + direct + half);
}

}  // namespace

Landmarks find_landmarks(std::span<const float> samples, double sample_rate) {
  constexpr double kBodyS = 0.1;
  constexpr float kOnsetShare = 0.1F;
  // Outdoors or in a large hall, sound this strong and this near may be direct, with nothing after
  // it.
  constexpr float kDirectShare = 0.2F;
  const LowPassed level(samples, sample_rate);
  const BlockEnergies energies(samples, sample_rate);
  const double step = level.samples_per_point(), body = max(kBodyS * sample_rate, 1.0);
  const auto points_in = [&](double count) { return static_cast<std::int64_t>(count / step); };

  // The walk back to the onset starts where the energy is, since a click may have the higher peak.
  const double heaviest = energies.heaviest(body);
  const std::int64_t end = points_in(min(heaviest + body, static_cast<double>(samples.size())));
  std::vector<float> earlier;  // from the point `end`, backwards
  const auto at = [&](std::int64_t point) {
    while (std::ssize(earlier) <= end - point) earlier.push_back(level[end - std::ssize(earlier)]);
    return earlier[end - point];
  };
  std::int64_t onset = end;
  for (std::int64_t point = end; point >= points_in(heaviest); --point) {
    if (at(point) >= at(onset)) onset = point;
  }
  const auto loudest_before = [&](std::int64_t last) {
    float loudest = 0;
    for (auto point = max<std::int64_t>(last - points_in(kDirectS * sample_rate), 0); point <= last;
         ++point)
      loudest = max(loudest, at(point));
    return loudest;
  };
  float peak = at(onset);
  std::optional<double> stray;
  for (std::int64_t point = onset;
       point >= 0 && onset - point <= points_in(kAlwaysStrayS * sample_rate); --point) {
    if (at(point) < kOnsetShare * peak) continue;
    if (!ends_a_stray_sound(energies, static_cast<double>(point) * step,
                            static_cast<double>(onset) * step, sample_rate) ||
        (onset - point < points_in(body - kDirectS * sample_rate) &&
         loudest_before(point) >= kDirectShare * peak)) {
      onset = point;
      peak = max(peak, at(point));
      continue;
    }
    stray = static_cast<double>(point) * step;
    break;
  }

  const auto least_at = [&](std::int64_t point) {
    const bool is_first = point - onset <= points_in(kFirstArrivalS * sample_rate);
    return std::sqrt(is_first ? kLeastShareOfFirst : kLeastShareOfTie) * peak;
  };
  std::int64_t direct = onset;
  while (at(direct) < least_at(direct)) ++direct;
  while (direct < end && at(direct + 1) > at(direct)) ++direct;
  // The filter rings before a sudden start.
  auto first =
      min(static_cast<std::int64_t>(static_cast<double>(onset) * step), std::ssize(samples) - 1);
  const double peak_place = static_cast<double>(direct) * step;
  while (static_cast<double>(first + 1) <= peak_place && first + 1 < std::ssize(samples) &&
         std::abs(samples[first]) < 1e-3F * peak)
    ++first;
  return {max(static_cast<double>(first), min(static_cast<double>(onset) * step, peak_place)),
          peak_place, stray};
}

Landmarks find_sampled_landmarks(std::span<const float> samples, double sample_rate) {
  const double onset = find_landmarks(samples, sample_rate).onset;
  const auto own =
      samples.subspan(static_cast<std::size_t>(max(onset - kShortestGapS * sample_rate, 0.0)));
  const auto size = [](float sample) { return std::abs(sample); };
  const float* peak = &*std::ranges::max_element(own, {}, size);
  const float* first =
      &*std::ranges::find_if(own, [&](float sample) { return size(sample) >= 0.1 * size(*peak); });
  return {static_cast<double>(first - samples.data()), static_cast<double>(peak - samples.data())};
}

}  // namespace echofield::sim
