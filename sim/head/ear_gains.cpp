#include "sim/head/ear_gains.hpp"

#include <array>
#include <complex>

#include "sim/signal/fourier.hpp"

namespace echofield::sim {
namespace {

Vec3f middle_of(int patch) {
  const int slice = patch / kSectors;
  const double y = (slice + 0.5) * 2 / kSlices - 1, radius = std::sqrt(1 - y * y);
  const double rise = ((patch & 1) != 0 ? 3 : 1) * kPi / 8;
  return Vec3d{radius * std::cos(rise) * ((patch & 2) != 0 ? -1 : 1), y,
               radius * std::sin(rise) * ((patch & 4) != 0 ? -1 : 1)}
      .as<float>();
}

}  // namespace

std::vector<EarGains> tabulate_ear_gains(const Hrtf& hrtf, const SphereMesh& mesh, int count) {
  std::vector<EarGains> table(static_cast<std::size_t>(count) * kPatches);
  Fourier fourier(4 * count);
  const int taps = min(hrtf.taps, fourier.size());
  for (int first = 0; first < kPatches; first += Fourier::kTogether) {
    fourier.clear();
    std::array<float, Fourier::kTogether> lags{};  // of the right ear, in samples
    for (int lane = 0; lane < Fourier::kTogether; ++lane) {
      const Blend blend = mesh.view().blend(middle_of(first + lane));
      for (int i = 0; i < 3; ++i) {
        const std::size_t left = std::size_t{kEars} * blend.corners[i];
        lags[lane] += blend.shares[i] * (hrtf.delays[left + 1] - hrtf.delays[left]);
        const float* samples = &hrtf.samples[left * hrtf.taps];
        for (int tap = 0; tap < taps; ++tap) {
          Fourier::Values &re = fourier.real[tap], &im = fourier.imaginary[tap];
          re.set(lane, re[lane] + blend.shares[i] * samples[tap]);
          im.set(lane, im[lane] + blend.shares[i] * samples[hrtf.taps + tap]);
        }
      }
    }
    fourier.forward();
    for (int k = 0; k < count; ++k) {
      const Fourier::Pair ears = fourier.pair(2 * k + 1);
      const auto radians = static_cast<float>(kPi * (k + 0.5) / count);
      for (int lane = 0; lane < Fourier::kTogether; ++lane) {
        const std::complex left(ears.first_re[lane], ears.first_im[lane]);
        const std::complex right =
            std::complex(ears.second_re[lane], ears.second_im[lane]) *
            std::polar(1.0F, -radians * lags[lane] - arctangent(left.imag(), left.real()));
        table[k * kPatches + first + lane] = {std::abs(left), right.real(), right.imag()};
      }
    }
  }
  return table;
}

}  // namespace echofield::sim
