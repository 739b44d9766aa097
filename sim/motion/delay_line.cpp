#include "sim/motion/delay_line.hpp"

#include "sim/core/pack.hpp"
#include "sim/motion/motion.hpp"

namespace echofield::sim {
namespace {

constexpr int kSincTaps = 2 * DelayLine::kReach, kSincPhases = 64;

/// Places in a sound are counted from its first sample, with this many bits after the point.
constexpr int kFractionBits = 32, kShareBits = kFractionBits - 6;
static_assert(kSincPhases == 1 << (kFractionBits - kShareBits));
constexpr std::int64_t kWholeSample = std::int64_t{1} << kFractionBits;
constexpr float kPerShareBit = 1.0F / (1 << kShareBits);

/// The sound at a place is a mix of what two neighbouring sincs make of the samples round it.
struct Interpolation {
  const float *samples, *sinc;
  float share;  ///< of the later sinc

  Interpolation(const float* sound, const float* sincs, std::int64_t place)
      : samples(sound + (place >> kFractionBits) + 1 - DelayLine::kReach),
        sinc(sincs + ((place >> kShareBits) & (kSincPhases - 1)) * kSincTaps),
        share(static_cast<float>(place & ((1 << kShareBits) - 1)) * kPerShareBit) {}

  float one() const {
    Wide earlier = 0, later = 0;
    for (int tap = 0; tap < kSincTaps; tap += kWide) {
      const Wide values = Wide::load(samples + tap);
      earlier = fma(values, Wide::load(sinc + tap), earlier);
      later = fma(values, Wide::load(sinc + kSincTaps + tap), later);
    }
    return sum(fma(later - earlier, share, earlier));
  }

  /// kWide samples in a row that have the same sincs, as in slow motion. That is far quicker.
  Wide several(float share_per_sample) const {
    constexpr int kChains = 4;
    Wide earlier[kChains] = {}, later[kChains] = {};
    for (int tap = 0; tap < kSincTaps; tap += kChains) {
#pragma GCC unroll 4
      for (int i = 0; i < kChains; ++i) {
        const Wide values = Wide::load(samples + tap + i);
        earlier[i] = fma(values, sinc[tap + i], earlier[i]);
        later[i] = fma(values, sinc[kSincTaps + tap + i], later[i]);
      }
    }
    const Wide first = earlier[0] + earlier[1] + earlier[2] + earlier[3];
    return fma(later[0] + later[1] + later[2] + later[3] - first,
               fma(Wide::iota(), share_per_sample, share), first);
  }
};

/// Fills `out` from places that start at `place` and lie `step` apart.
void interpolate_run(const float* sound, const float* sincs, std::int64_t place, std::int64_t step,
                     std::span<float> out) {
  const std::int64_t drift = step - kWholeSample;
  for (std::size_t n = 0; n < out.size();) {
    const Interpolation here(sound, sincs, place);
    if (n + kWide <= out.size() &&
        (place + drift * (kWide - 1)) >> kShareBits == place >> kShareBits) {
      here.several(static_cast<float>(drift) * kPerShareBit).store(&out[n]);
      n += kWide;
      place += kWide * step;
    } else {
      out[n++] = here.one();
      place += step;
    }
  }
}

std::int64_t first_heard(const DelayLine::Knot& knot) {
  return static_cast<std::int64_t>(std::ceil(knot.heard));
}

}  // namespace

const std::vector<float>& DelayLine::sincs_for(double pitch_ratio) {
  const auto percent =
      static_cast<int>(std::lround(100 * (clamp(pitch_ratio, 1.0, 1 / (1 - kMaxMachNumber)) - 1)));
  std::vector<float>& sincs = sincs_[percent];
  if (!sincs.empty()) return sincs;
  const double band = 100.0 / (100 + percent);
  for (int phase = 0; phase <= kSincPhases; ++phase) {
    for (int n = 1 - kReach; n <= kReach; ++n) {
      const double angle = kPi * (n - static_cast<double>(phase) / kSincPhases);
      const double sinc = angle == 0 ? band : std::sin(band * angle) / angle;
      sincs.push_back(static_cast<float>(sinc * (1 + std::cos(angle / kReach)) / 2));
    }
  }
  return sincs;
}

Excerpt DelayLine::operator()(const Excerpt& sound, std::span<const Knot> knots) {
  const Knot &first = knots.front(), &last = knots.back();
  Excerpt heard{first_heard(first), {}};
  if (first_heard(last) <= heard.first) return heard;
  heard.samples.resize(first_heard(last) - heard.first);
  const float* sincs =
      sincs_for((last.emitted - first.emitted) / (last.heard - first.heard)).data();
  std::int64_t n = heard.first;
  for (std::size_t i = 1; i < knots.size(); ++i) {
    const Knot from = knots[i - 1], to = knots[i];
    const std::int64_t end = min(first_heard(to), first_heard(last));
    if (end <= n) continue;
    const double per_sample = 1 / (to.heard - from.heard);
    const double share = (static_cast<double>(n) - from.heard) * per_sample;
    const double place =
        std::lerp(from.emitted, to.emitted, share) - static_cast<double>(sound.first);
    const double step = end - n > 1 ? (to.emitted - from.emitted) * per_sample : 1;
    const std::span<float> run(&heard.samples[n - heard.first], end - n);
    interpolate_run(sound.samples.data(), sincs, std::llround(place * kWholeSample),
                    std::llround(step * kWholeSample), run);
    const float gain = std::lerp(from.gain, to.gain, static_cast<float>(share));
    const auto slope = static_cast<float>((to.gain - from.gain) * per_sample);
    for (int k = 0; k < std::ssize(run); ++k) run[k] *= gain + slope * static_cast<float>(k);
    n = end;
  }
  return heard;
}

}  // namespace echofield::sim
