#include <algorithm>
#include <cmath>

#include "learn/localizer/cues.hpp"
#include "sim/core/pack_math.hpp"

namespace echofield::learn {
namespace {

using Values = sim::Fourier::Values;

/// Frames of 8 ms, short enough for a sound's start to come before most of its reflections.
constexpr int kFrame = 128, kHop = 32, kBins = kFrame / 2;
constexpr int kWeightings = 3;
/// For each bin: level, cosine and sine under each weighting, and how much onset there was.
constexpr int kCuesEachBin = 3 * kWeightings + 1;
static_assert(kCues == kBins * kCuesEachBin);
/// Each lane takes its own part of the recording, and first listens to this many frames before it.
constexpr int kWarmUpFrames = 40;

/// One frequency, followed from frame to frame.
class Bin {
 public:
  /// `floor` stands for silence. With `counts` 0, a frame is only remembered.
  void add_frame(const EarPowers& ears, float floor, float counts) {
    const Values power = ears.left + ears.right + floor;
    const Values per_power = 1.0F / power;
    const auto excess = [&](Values past, float threshold, float most) {
      return min(max(power / (past + floor) - threshold, Values(0)), Values(most));
    };
    const Values sharp = excess(peak_, 1.5F, 12);
    const std::array weights{sqrt(power), excess(mean_, 2, 20), sharp * sharp};
    for (int i = 0; i < kWeightings; ++i) {
      const Values weight = weights[i] * counts, share = weight * per_power;
      sums_[i].weight += weight;
      sums_[i].level += share * (ears.left - ears.right);
      sums_[i].cosine += share * ears.cross_re;
      sums_[i].sine += share * ears.cross_im;
    }
    // The past ends two frames ago, or the overlap would put each onset in its own past.
    mean_ += (last_ - mean_) * 0.1F;
    peak_ = max(peak_ * 0.96F, last_);
    last_ = power;
  }

  /// Returns the squared coherence of all the sound.
  float write(float frames, float* out) const {
    float coherence = 0;
    for (int i = 0; i < kWeightings; ++i) {
      // Onsets that are few and weak may be noise, so they count for less.
      const float total = sum(sums_[i].weight) + (i == 0 ? 1e-30F : 0.02F * frames);
      const float level = std::clamp(sum(sums_[i].level) / total, -0.995F, 0.995F);
      const float cosine = 2 * sum(sums_[i].cosine) / total, sine = 2 * sum(sums_[i].sine) / total;
      const float scale = 2 / std::sqrt(1 - level * level);
      *out++ = 1.5F * std::atanh(level);
      *out++ = scale * cosine;
      *out++ = scale * sine;
      if (i == 0) coherence = cosine * cosine + sine * sine;
    }
    *out = 0.5F * std::log(sum(sums_[kWeightings - 1].weight) / frames + 0.02F);
    return coherence;
  }

 private:
  struct Sums {
    Values weight = 0, level = 0, cosine = 0, sine = 0;
  };
  std::array<Sums, kWeightings> sums_{};
  Values last_ = 0, mean_ = 0, peak_ = 0;
};

}  // namespace

RecordingCues recording_cues(const Binaural& recording) {
  constexpr int kLanes = sim::Fourier::kTogether;
  thread_local sim::Fourier fourier(kFrame);
  std::array<float, kFrame> window{};
  for (int n = 0; n < kFrame; ++n)
    window[n] = static_cast<float>(0.5 - 0.5 * std::cos(2 * kPi * n / kFrame));
  // 50 dB below the mean power of a bin.
  const auto floor = static_cast<float>(1e-5 * 0.375 * kFrame * recording.mean_energy() + 1e-30);
  const std::ptrdiff_t frames_each =
      std::max<std::ptrdiff_t>((recording.size() - kFrame) / kHop / kLanes, 1);

  std::vector<Bin> bins(kBins);
  std::array<Values, kFrame> left{}, right{};  // rings
  for (std::ptrdiff_t end = kHop; end <= (kWarmUpFrames + frames_each - 1) * kHop + kFrame;
       end += kHop) {
    for (std::ptrdiff_t n = end - kHop; n < end; ++n) {
      for (int lane = 0; lane < kLanes; ++lane) {
        // Before its start the recording is mirrored, since a cut there is no onset.
        const std::ptrdiff_t at = std::abs((lane * frames_each - kWarmUpFrames) * kHop + n);
        left[n % kFrame].set(lane, recording.left_at(at));
        right[n % kFrame].set(lane, recording.right_at(at));
      }
    }
    if (end < kFrame) continue;
    for (int n = 0; n < kFrame; ++n) {
      fourier.real[n] = left[(end + n) % kFrame] * window[n];
      fourier.imaginary[n] = right[(end + n) % kFrame] * window[n];
    }
    fourier.forward();
    const float counts = end >= kWarmUpFrames * kHop + kFrame ? 1 : 0;
    for (int k = 0; k < kBins; ++k)
      bins[k].add_frame(EarPowers::of(fourier.pair(k + 1)), floor, counts);
  }

  // Two noises have a squared coherence of about 1.5 / frames, and seldom five times that over a
  // kilohertz.
  constexpr int kGroup = 8;
  const auto frames = static_cast<float>(frames_each * kLanes);
  RecordingCues found{};
  std::array<float, kBins / kGroup> coherences{};
  for (int k = 0; k < kBins; ++k) {
    coherences[k / kGroup] += bins[k].write(frames, &found.cues[k * kCuesEachBin]) / kGroup;
  }
  found.is_coherent = std::ranges::max(coherences) > 12 / frames;
  return found;
}

void mirror(Cues& recording) {
  for (int first = 0; first < kCues; first += kCuesEachBin) {
    for (int level = first; level < first + 3 * kWeightings; level += 3) {
      recording[level] = -recording[level];
      recording[level + 2] = -recording[level + 2];
    }
  }
}

}  // namespace echofield::learn
