#include "sim/head/rigid_sphere.hpp"

#include <bit>
#include <complex>
#include <utility>

#include "sim/signal/fourier.hpp"

namespace echofield::sim {
namespace {

using Complex = std::complex<double>;

/// The coefficients of the Legendre polynomials, for a wavenumber times the radius, where time goes
/// as exp(iωt).
std::vector<Complex> sphere_modes(double ka) {
  const Complex i(0, 1);
  std::vector<Complex> modes;
  // Hankel's spherical functions of the second kind, of the orders n - 1 and n.
  Complex before = std::polar(1 / ka, -ka), hankel = i * before, power = 1;
  for (int n = 0; n < ka + 4 * std::cbrt(ka) + 5; ++n, power *= i) {
    const Complex slope = before - (n + 1) / ka * hankel;
    modes.push_back((2.0 * n + 1) * power / (i * ka * ka * slope));
    before = std::exchange(hankel, (2 * n + 1) / ka * hankel - before);
  }
  return modes;
}

Complex legendre_sum(std::span<const Complex> modes, double cosine) {
  Complex total = 0;
  double before = 0, legendre = 1;
  for (int n = 0; n < std::ssize(modes); ++n) {
    total += modes[n] * legendre;
    before = std::exchange(legendre, ((2 * n + 1) * cosine * legendre - n * before) / (n + 1));
  }
  return total;
}

/// From the centre's arrival, in radii: straight to the lit side, and round the rest.
double detour(double angle) { return angle < kPi / 2 ? -std::cos(angle) : angle - kPi / 2; }

constexpr int kLeadTaps = 20;
static_assert(kSphereAngles % Fourier::kTogether == 0);

/// For angles of incidence from 0 to π, each without its detour, and kLeadTaps late.
std::vector<float> responses_by_angle(double radius_samples, int taps) {
  Fourier fourier(static_cast<int>(std::bit_ceil(2U * taps)));
  const int size = fourier.size();
  std::vector<std::vector<Complex>> modes{{1}};
  for (int k = 1; k <= size / 2; ++k)
    modes.push_back(sphere_modes(2 * kPi * k / size * radius_samples));
  std::vector<float> samples;
  for (int first = 0; first < kSphereAngles; first += Fourier::kTogether) {
    fourier.clear();
    for (int lane = 0; lane < Fourier::kTogether; ++lane) {
      const double angle = kPi * (first + lane) / (kSphereAngles - 1);
      for (int k = 0; k <= size / 2; ++k) {
        const Complex value =
            legendre_sum(modes[k], std::cos(angle)) *
            std::polar((k % (size / 2) == 0 ? 1.0 : 2.0) / size,
                       2 * kPi * k / size * (detour(angle) * radius_samples - kLeadTaps));
        fourier.real[k].set(lane, static_cast<float>(value.real()));
        fourier.imaginary[k].set(lane, static_cast<float>(value.imag()));
      }
    }
    fourier.backward();
    for (int lane = 0; lane < Fourier::kTogether; ++lane) {
      for (int tap = 0; tap < taps; ++tap) {
        const double edge = min(min(tap + 1, taps - tap) / (kLeadTaps - 2.0), 1.0);
        samples.push_back(fourier.real[tap][lane] *
                          static_cast<float>(0.5 - 0.5 * std::cos(kPi * edge)));
      }
    }
  }
  return samples;
}

}  // namespace

Hrtf rigid_sphere(std::span<const Capsule> capsules, int sample_rate, double speed_m_s) {
  const double radius_samples = norm(capsules[0].position_m) * sample_rate / speed_m_s;
  Hrtf hrtf{.taps = 2 * kLeadTaps + static_cast<int>(7 * radius_samples) + 4,
            .ears = static_cast<int>(capsules.size())};
  hrtf.samples = responses_by_angle(radius_samples, hrtf.taps);
  for (int step = 0; step < kSphereAngles; ++step)
    hrtf.delays.push_back(
        static_cast<float>(detour(kPi * step / (kSphereAngles - 1)) * radius_samples - kLeadTaps));
  for (const Capsule& capsule : capsules) hrtf.axes.push_back(normalized(capsule.position_m));
  return hrtf;
}

}  // namespace echofield::sim
