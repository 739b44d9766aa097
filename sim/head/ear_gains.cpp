#include "sim/head/ear_gains.hpp"

#include "sim/signal/fourier.hpp"

namespace echofield::sim {
namespace {

/// A head's ears lie along the slices' axis. Other microphones do not, so for them the points of
/// neighbouring slices are staggered.
Vec3f point_in(int patch, bool staggered) {
  const int slice = patch / kSectors;
  const double y = (slice + 0.5) * 2 / kSlices - 1, radius = std::sqrt(1 - y * y);
  const double share =
      staggered ? std::fmod(0.618034 * slice + 0.381966 * (patch % kSectors >> 1), 1) : 0.5;
  const double rise = ((patch & 1) + share) * kPi / 4;
  return Vec3d{radius * std::cos(rise) * ((patch & 2) != 0 ? -1 : 1), y,
               radius * std::sin(rise) * ((patch & 4) != 0 ? -1 : 1)}
      .as<float>();
}

/// Transforms the first ear's responses, as real parts, together with another's. Returns how many
/// samples that lags.
Fourier::Values transform_pair(const Body& body, int first_patch, int ear, Fourier& fourier) {
  const Hrtf& hrtf = body.hrtf;
  fourier.clear();
  Fourier::Values lags = 0;
  for (int lane = 0; lane < Fourier::kTogether; ++lane) {
    const Vec3f direction = point_in(first_patch + lane, hrtf.ears > kEars);
    // Returns the delay.
    const auto mix = [&](int which, std::vector<Fourier::Values>& to) {
      const Blend blend = body.view().blend(direction, which);
      float delay = 0;
      for (int i = 0; i < 3; ++i) {
        const float* samples =
            &hrtf.samples[static_cast<std::size_t>(blend.corners[i]) * hrtf.taps];
        for (int tap = 0; tap < min(hrtf.taps, fourier.size()); ++tap)
          to[tap].set(lane, to[tap][lane] + blend.shares[i] * samples[tap]);
        delay += blend.shares[i] * hrtf.delays[blend.corners[i]];
      }
      return delay;
    };
    lags.set(lane, mix(ear, fourier.imaginary) - mix(0, fourier.real));
  }
  fourier.forward();
  return lags;
}

}  // namespace

std::vector<float> tabulate_ear_gains(const Body& body, int count) {
  const Hrtf& hrtf = body.hrtf;
  const std::size_t planes = 2 * hrtf.ears - 1;
  std::vector<float> table(planes * count * kPatches + 3);
  Fourier fourier(4 * count);
  for (int first = 0; first < kPatches; first += Fourier::kTogether) {
    for (int ear = min(1, hrtf.ears - 1); ear < hrtf.ears; ++ear) {
      const Fourier::Values lags = transform_pair(body, first, ear, fourier);
      for (int k = 0; k < count; ++k) {
        const auto [own_re, own_im, other_re, other_im] = fourier.pair(2 * k + 1);
        const Fourier::Values turns =
            lags * (static_cast<float>(k + 0.5) / static_cast<float>(2 * count));
        const auto lag = sin_cos_turns(turns - ((turns + 0x1.8p23F) - 0x1.8p23F));
        const Fourier::Values own = sqrt(own_re * own_re + own_im * own_im);
        const auto is_heard = own > 1e-18F;
        const Fourier::Values cosine = select(is_heard, own_re / own, Fourier::Values(1));
        const Fourier::Values sine = select(is_heard, own_im / own, Fourier::Values(0));
        const Fourier::Values re = other_re * cosine + other_im * sine,
                              im = other_im * cosine - other_re * sine;
        const Fourier::Values real = re * lag.cos + im * lag.sin,
                              minus_imaginary = re * lag.sin - im * lag.cos;
        for (int lane = 0; lane < Fourier::kTogether; ++lane) {
          float* gains = &table[planes * (k * kPatches + first + lane)];
          gains[hrtf.ears - 1 + ear] = minus_imaginary[lane];
          gains[ear] = real[lane];
          gains[0] = own[lane];
        }
      }
    }
  }
  return table;
}

}  // namespace echofield::sim
