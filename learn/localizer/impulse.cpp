#include "learn/localizer/impulse.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

namespace echofield::learn {
namespace {

/// The energy of each millisecond from the sample `first` on.
std::vector<double> envelope_of(const Binaural& sound, std::ptrdiff_t first) {
  std::vector<double> envelope;
  for (std::ptrdiff_t n = first; n < sound.size(); n += kSamplesPerMs)
    envelope.push_back(sound.energy_in(n, kSamplesPerMs));
  return envelope;
}

/// As much of these milliseconds as there is.
std::span<const double> between(std::span<const double> envelope, std::size_t from,
                                std::size_t to) {
  const auto head = envelope.first(std::min(to, envelope.size()));
  return head.subspan(std::min(from, head.size()));
}

double total_of(std::span<const double> part) {
  return std::accumulate(part.begin(), part.end(), 0.0);
}
double peak_of(std::span<const double> part) { return part.empty() ? 0 : std::ranges::max(part); }

/// Speech that starts with its loudest moment still swells again.
bool dies_away(std::span<const double> envelope) {
  constexpr std::size_t kEarlyMs = 40, kBlockMs = 50;
  const double peak = peak_of(between(envelope, 0, kEarlyMs));
  if (peak_of(between(envelope, kEarlyMs, envelope.size())) > peak / 2) return false;
  if (envelope.back() > peak / (envelope.size() > kEarlyMs ? 10 : 100)) return false;
  const double start = total_of(between(envelope, 0, kBlockMs));
  double quietest = start;
  for (std::size_t ms = kBlockMs; ms < envelope.size(); ms += kBlockMs) {
    const double energy = total_of(between(envelope, ms, ms + kBlockMs));
    if (energy > 4 * quietest && energy > 0.01 * start) return false;
    quietest = std::min(quietest, energy);
  }
  return quietest < 0.5 * start || envelope.size() < 4 * kBlockMs;
}

/// The highest correlation of the 50 ms from `first` with themselves, at the periods of a voice
/// from 50 to 400 Hz. Reflections seldom give 0.3.
float voicing(const Binaural& sound, std::ptrdiff_t first) {
  constexpr int kLength = 50 * kSamplesPerMs, kShortest = kBinauralRate / 400;
  constexpr int kLags = kBinauralRate / 50 - kShortest;
  const Binaural cut = sound.part(first, kLength).part(0, kLength + kShortest + kLags);
  std::array<float, kLags> sums{};
  for (const float* ear : {cut.left.data(), cut.right.data()}) {
    for (int n = 0; n < kLength; ++n) {
      for (int lag = 0; lag < kLags; ++lag) sums[lag] += ear[n] * ear[n + kShortest + lag];
    }
  }
  return std::ranges::max(sums) / static_cast<float>(cut.energy_in(0, kLength));
}

}  // namespace

Binaural without_stray_sounds(Binaural sound) {
  constexpr std::ptrdiff_t kPauseMs = 20, kPause = kPauseMs * kSamplesPerMs, kMostStrayMs = 10;
  const std::vector<double> envelope = envelope_of(sound, 0);
  std::ptrdiff_t loudest_ms = 0;
  double most = 0;
  for (std::ptrdiff_t ms = 0; ms < std::ssize(envelope); ++ms) {
    const double energy = total_of(between(envelope, ms, ms + kPauseMs));
    if (energy > most) std::tie(most, loudest_ms) = std::pair(energy, ms);
  }
  std::ptrdiff_t start = loudest_ms * kSamplesPerMs;
  float peak = 0;
  for (std::ptrdiff_t n = start, end = std::min(n + kPause, sound.size()); n < end; ++n) {
    if (sound.energy_at(n) > peak) std::tie(peak, start) = std::pair(sound.energy_at(n), n);
  }
  for (std::ptrdiff_t n = start - 1; n >= std::max<std::ptrdiff_t>(start - kPause, 0); --n) {
    peak = std::max(peak, sound.energy_at(n));
    if (sound.energy_at(n) >= kOnsetShare * peak) start = n;
  }

  const std::ptrdiff_t lead = std::max<std::ptrdiff_t>(start - kPause, 0);
  const double loud = kOnsetShare * peak_of(between(envelope, loudest_ms, loudest_ms + kPauseMs));
  if (std::ranges::count_if(between(envelope, 0, lead / kSamplesPerMs),
                            [&](double energy) { return energy > loud; }) <= kMostStrayMs) {
    std::fill_n(sound.left.begin(), lead, 0.0F);
    std::fill_n(sound.right.begin(), lead, 0.0F);
  }
  return sound;
}

bool is_impulse_response(const Binaural& sound) {
  constexpr std::size_t kAttackMs = 4, kEarlyMs = 40;
  const auto first = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(sound.onset()), 0);
  const std::vector<double> envelope = envelope_of(sound, first);
  if (envelope.empty() || !dies_away(envelope)) return false;

  // A piece that was cut out of speech may die away too, so the start must be sharp as well. It
  // must be the sharper, the less else speaks for a response: silence before it, or a decay to
  // nothing.
  const double attack = peak_of(between(envelope, 0, kAttackMs));
  const auto is_down_db = [&](double energy, double decibels) {
    return energy < attack * std::pow(10, -decibels / 10);
  };
  const std::ptrdiff_t before =
      std::min<std::ptrdiff_t>(first - kSamplesPerMs / 2, std::ptrdiff_t{10} * kSamplesPerMs);
  const bool follows_silence =
      before >= kSamplesPerMs / 4 &&
      is_down_db(sound.energy_in(first - kSamplesPerMs / 2 - before, before) * kSamplesPerMs /
                     static_cast<double>(before),
                 25);
  const double needed_db = follows_silence ? 1 : is_down_db(envelope.back(), 50) ? 7 : 16;
  const auto after = between(envelope, kAttackMs, kEarlyMs);
  return peak_of(after) < 3 * attack &&
         is_down_db(total_of(after) / std::max(static_cast<double>(after.size()), 1.0),
                    needed_db) &&
         voicing(sound, first) < 0.35F;
}

}  // namespace echofield::learn
