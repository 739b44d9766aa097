#include "learn/localizer/interaural.hpp"

#include "learn/localizer/cues.hpp"

namespace echofield::learn {

std::vector<MeanPowers> mean_powers(const Binaural& sound) {
  using sim::Fourier;
  constexpr std::ptrdiff_t kHop = kInterauralFrame / 4;
  thread_local Fourier fourier(kInterauralFrame);
  static const auto window = [] {
    std::array<float, kInterauralFrame> values{};
    for (int n = 0; n < kInterauralFrame; ++n)
      values[n] = static_cast<float>(0.5 - 0.5 * std::cos(2 * kPi * n / kInterauralFrame));
    return values;
  }();
  std::vector<MeanPowers> bins(kInterauralFrame / 2 + 1);
  for (std::ptrdiff_t first = kHop - kInterauralFrame; first < sound.size();
       first += Fourier::kTogether * kHop) {
    for (int n = 0; n < kInterauralFrame; ++n) {
      for (int lane = 0; lane < Fourier::kTogether; ++lane) {
        fourier.real[n].set(lane, window[n] * sound.left_at(first + lane * kHop + n));
        fourier.imaginary[n].set(lane, window[n] * sound.right_at(first + lane * kHop + n));
      }
    }
    fourier.forward();
    for (int k = 0; k < std::ssize(bins); ++k) {
      const EarPowers ears = EarPowers::of(fourier.pair(k));
      bins[k].left += sum(ears.left);
      bins[k].right += sum(ears.right);
      bins[k].cross += std::complex<double>(sum(ears.cross_re), sum(ears.cross_im));
    }
  }
  return bins;
}

std::vector<float> interaural_features(const Binaural& sound) {
  constexpr double kTiny = 1e-30;
  std::vector<float> features;
  for (const MeanPowers& bin : mean_powers(sound)) {
    const bool is_first = features.empty();
    features.push_back(
        static_cast<float>(10 * std::log10((bin.left + kTiny) / (bin.right + kTiny))));
    if (is_first) continue;
    const auto phase = std::complex<float>(bin.cross / (std::sqrt(std::norm(bin.cross)) + kTiny));
    features.insert(features.end(), {phase.real(), phase.imag()});
  }
  return features;
}

}  // namespace echofield::learn
