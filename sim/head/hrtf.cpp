#include "sim/head/hrtf.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <span>

#include "sim/core/pack.hpp"
#include "sim/head/gaps.hpp"

namespace echofield::sim {
namespace {

/// Onsets are rounded to this many parts of a measured sample.
constexpr int kPhases = 4;
/// Sound that creeps round the head comes up to this long before the onset.
constexpr double kLeadS = 0.001;

/// When a tenth of the energy has come, in parts of a sample. Noise hardly moves it, and a lone
/// impulse has its own.
int onset_of(std::span<const float> response) {
  constexpr double kShare = 0.1;
  double left =
      kShare * std::inner_product(response.begin(), response.end(), response.begin(), 0.0);
  for (int n = 0; n < std::ssize(response) && left > 0; ++n) {
    const double energy = static_cast<double>(response[n]) * response[n];
    if (energy >= left)
      return static_cast<int>(std::lround((n + left / energy - kShare) * kPhases));
    left -= energy;
  }
  return 0;
}

/// Keeps the first source in each cell of a grid on a cube. Its cells are up to 2° wide.
void thin_sources(std::span<const Vec3d> sources, std::vector<std::size_t>& order) {
  constexpr int kHalfSide = 28;
  static_assert(24 * kHalfSide * kHalfSide + 2 <= kMaxHrtfDirections);
  std::set<std::array<long, 3>> taken;
  std::erase_if(order, [&](std::size_t i) {
    const auto [x, y, z] = sources[i];
    const double scale = kHalfSide / std::max({std::abs(x), std::abs(y), std::abs(z)});
    const std::array cell{std::lround(x * scale), std::lround(y * scale), std::lround(z * scale)};
    return !taken.insert(cell).second;
  });
}

/// One measurement for each direction: the farthest, which is nearest to a plane wave.
std::vector<std::size_t> distinct_directions(std::span<const Vec3d> sources) {
  const double same = std::cos(0.2 * kPi / 180);
  std::vector<std::size_t> order(sources.size()), kept;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return -norm(sources[i]); });
  if (order.size() > kMaxHrtfDirections) thin_sources(sources, order);
  std::vector<Vec3d> directions;
  for (const std::size_t i : order) {
    const Vec3d direction = normalized(sources[i]);
    if (std::ranges::any_of(directions, [&](Vec3d other) { return dot(other, direction) > same; }))
      continue;
    directions.push_back(direction);
    kept.push_back(i);
  }
  return kept;
}

/// Moves a response's onset to the tap `lead`, at another rate and with the same frequency
/// response, by a sinc under a Hann window.
class Aligner {
 public:
  Aligner(const MeasuredHrtf& measured, int sample_rate, int earliest_onset) {
    constexpr double kZeroCrossings = 24;
    const double step = measured.sample_rate / sample_rate;
    const double cutoff = step > 1 ? 0.48 / step : 0.5;
    const double reach = kZeroCrossings / (2 * cutoff);
    const int silent = earliest_onset / kPhases;
    const double kept =
        min(static_cast<double>(measured.taps - silent), kLongestHrirS * measured.sample_rate);
    // The far half of the sinc is too faint to be worth its taps.
    lead = static_cast<int>(std::ceil(kLeadS * sample_rate + reach / step / 2));
    taps = lead + static_cast<int>(std::ceil((kept + reach / 2) / step));
    width_ = divide_up(static_cast<int>(2 * reach) + 2, kPack) * kPack;
    for (int phase = 0; phase < kPhases; ++phase) {
      for (int tap = 0; tap < taps; ++tap) {
        const double at = (tap - lead) * step + static_cast<double>(phase) / kPhases;
        const int first = firsts_.emplace_back(static_cast<int>(std::ceil(at - reach)));
        for (int n = first; n < first + width_; ++n) {
          const double t = n - at;
          const double sinc = t == 0 ? 2 * cutoff : std::sin(2 * kPi * cutoff * t) / (kPi * t);
          const double window = std::abs(t) < reach ? 0.5 + 0.5 * std::cos(kPi * t / reach) : 0;
          weights_.push_back(static_cast<float>(step * sinc * window));
        }
      }
    }
    margin_ = max(-firsts_.front(), firsts_.back() + width_) + 1;
  }

  void append(std::span<const float> response, int onset, std::vector<float>& out) const {
    std::vector<float> padded(response.size() + 2 * static_cast<std::size_t>(margin_));
    std::ranges::copy(response, padded.begin() + margin_);
    const int phase = onset & (kPhases - 1);
    const float* at_onset = &padded[margin_ + (onset - phase) / kPhases];
    for (int row = phase * taps; row < (phase + 1) * taps; ++row) {
      Floats total = 0;
      for (int n = 0; n < width_; n += kPack) {
        total += Floats::load(at_onset + firsts_[row] + n) *
                 Floats::load(&weights_[static_cast<std::size_t>(row) * width_ + n]);
      }
      out.push_back(sum(total));
    }
  }

  int lead = 0, taps = 0;

 private:
  static constexpr int kPack = 8;
  using Floats = Pack<float, kPack>;

  int width_ = 0, margin_ = 0;
  std::vector<int> firsts_;     ///< by phase and tap: the first measured sample, from the onset
  std::vector<float> weights_;  ///< by phase, tap and measured sample
};

}  // namespace

Hrtf prepare_hrtf(const MeasuredHrtf& measured, int sample_rate) {
  const auto response = [&](std::size_t index) {
    return std::span(measured.samples).subspan(index * measured.taps, measured.taps);
  };
  Hrtf hrtf{.ears = measured.ears};
  std::vector<std::size_t> responses;
  std::vector<int> onsets;
  std::vector<double> arrivals;
  for (const std::size_t source : distinct_directions(measured.sources)) {
    hrtf.directions.push_back(normalized(measured.sources[source]).as<float>());
    for (std::size_t index = hrtf.ears * source; index < hrtf.ears * (source + 1); ++index) {
      responses.push_back(index);
      onsets.push_back(onset_of(response(index)));
      arrivals.push_back(measured.delays[index] + static_cast<double>(onsets.back()) / kPhases);
    }
  }

  // Half of the ears face away from their source, so the median stands for the head's centre.
  std::vector<double> sorted = arrivals;
  std::ranges::sort(sorted);
  const double centre = (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  const Aligner aligner(measured, sample_rate, std::ranges::min(onsets));
  hrtf.taps = aligner.taps;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    aligner.append(response(responses[i]), onsets[i], hrtf.samples);
    hrtf.delays.push_back(static_cast<float>(
        (arrivals[i] - centre) * sample_rate / measured.sample_rate - aligner.lead));
  }
  fill_gaps(hrtf, measured.is_head);
  return hrtf;
}

}  // namespace echofield::sim
