#include <algorithm>
#include <cmath>

#include "learn/localizer/cues.hpp"
#include "sim/core/pack_math.hpp"

namespace echofield::learn {
namespace {

using Values = sim::Fourier::Values;

constexpr int kResponseFrame = 256, kResponseBins = kResponseFrame / 2;
/// One window in each lane. The first kOnsetWindows begin before the onset.
constexpr int kOnsetWindows = 4, kDirect = 1;
constexpr std::array<float, 8> kStartsMs{0, 0, 0, 0, 3, 8, 16, 32};
constexpr std::array<float, 8> kEndsMs{1.5, 2.25, 3.5, 10, 8, 16, 32, 47};
/// In bins of 62.5 Hz.
constexpr std::array kBandEdges{2, 6, 12, 20, 32, 48, 68, 92, 120};
constexpr int kEnvelopeBlocks = 32, kEnvelopeBlock = kSamplesPerMs / 2;

/// Fills the transform. The windows slide with the onset, and fall smoothly over half a
/// millisecond.
void cut_windows(const Binaural& response, double onset, sim::Fourier& fourier) {
  const auto whole = static_cast<std::ptrdiff_t>(std::floor(onset));
  const auto fraction = static_cast<float>(onset - static_cast<double>(whole));
  const Values starts = Values::load(kStartsMs.data()) * float{kSamplesPerMs};
  const Values ends = Values::load(kEndsMs.data()) * float{kSamplesPerMs};
  const auto ramp = [](Values x) {
    x = min(max(x, Values(0)), Values(1));
    return x * x * (3.0F - 2.0F * x);
  };
  for (int n = 0; n < kResponseFrame; ++n) {
    const float since = static_cast<float>(n - kCueLead) - fraction;
    const Values window =
        ramp((since + kCueLead - 1) / 4) * ramp((ends - starts - since) / 8.0F + 0.5F);
    Values left = 0, right = 0;
    for (int lane = 0; lane < sim::Fourier::kTogether; ++lane) {
      const std::ptrdiff_t at = whole + static_cast<int>(starts[lane]) + n - kCueLead;
      left.set(lane, response.left_at(at));
      right.set(lane, response.right_at(at));
    }
    fourier.real[n] = left * window;
    fourier.imaginary[n] = right * window;
  }
}

/// Each ear's energy every half millisecond, over that of the direct sound.
float* write_envelope(const Binaural& response, double onset, float* out) {
  const auto first = static_cast<std::ptrdiff_t>(std::floor(onset)) - 2;
  std::array<float, std::size_t{2} * kEnvelopeBlocks> energies{};
  float direct = 1e-30F;
  for (int n = 0; n < kEnvelopeBlocks * kEnvelopeBlock; ++n) {
    const float left = response.left_at(first + n), right = response.right_at(first + n);
    energies[n / kEnvelopeBlock] += left * left;
    energies[kEnvelopeBlocks + n / kEnvelopeBlock] += right * right;
    if (n < 2 * kSamplesPerMs) direct += left * left + right * right;
  }
  for (std::size_t i = 0; i < energies.size(); i += sim::Fourier::kTogether) {
    (log2(Values::load(&energies[i]) / direct + 3e-5F) * 0.3F + 2.5F).store(out + i);
  }
  return out + energies.size();
}

}  // namespace

Cues response_cues(const Binaural& response) {
  thread_local sim::Fourier fourier(kResponseFrame);
  const double onset = response.onset();
  cut_windows(response, onset, fourier);
  fourier.forward();
  std::array<EarPowers, kResponseBins> powers{};
  Values mean = 1e-30F;
  for (int k = 0; k < kResponseBins; ++k) {
    powers[k] = EarPowers::of(fourier.pair(k));
    mean += (powers[k].left + powers[k].right) / float{2 * kResponseBins};
  }

  // With this floor, a band that holds next to nothing reads as no difference.
  const Values floor = mean * 3e-5F;
  Cues cues{};
  float* out = cues.data();
  for (int k = 1; k < kResponseBins; k += 2) {
    const Values left = (powers[k].left + floor) / mean, right = (powers[k].right + floor) / mean;
    const Values level = log2(left / right) * 0.3F, spectrum = log2(left + right) * 0.3F + 0.5F;
    const Values scale = 1.4F / (sqrt(left * right) * mean);
    const Values cosine = powers[k].cross_re * scale, sine = powers[k].cross_im * scale;
    // Short windows resolve less, so they give every other frequency.
    const bool sparse = k % 4 == 3;
    for (int window = sparse ? 0 : kOnsetWindows - 1; window < kOnsetWindows; ++window) {
      for (const Values& cue : {level, cosine, sine}) *out++ = cue[window];
    }
    *out++ = spectrum[sparse ? kDirect : kOnsetWindows - 1];
  }
  for (std::size_t band = 0; band + 1 < kBandEdges.size(); ++band) {
    Values energy = 0;
    for (int k = kBandEdges[band]; k < kBandEdges[band + 1]; ++k)
      energy += powers[k].left + powers[k].right;
    const Values late = log2(energy / (energy[kDirect] + floor[kDirect]) + 1e-3F) * 0.4F + 1.5F;
    for (int window = kOnsetWindows; window < sim::Fourier::kTogether; ++window)
      *out++ = late[window];
  }
  write_envelope(response, onset, out);
  static_assert(kCues == kResponseBins / 4 * (3 * kOnsetWindows + 3 + 2) +
                             4 * (kBandEdges.size() - 1) + std::size_t{2} * kEnvelopeBlocks);
  return cues;
}

}  // namespace echofield::learn
