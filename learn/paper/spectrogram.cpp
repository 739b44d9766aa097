#include "learn/paper/spectrogram.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "learn/paper/resnet.hpp"
#include "sim/signal/fourier.hpp"

namespace echofield::learn::paper {
namespace {

constexpr int kFrame = 1024;
constexpr int kHop = 188;
constexpr int kBins = kFrame / 2 + 1;
static_assert(1 + kSampleRate / kHop == kSide);

constexpr int kTogether = sim::Fourier::kTogether;
using Frames = sim::Fourier::Values;

struct Tables {
  std::array<float, kFrame> window{};
  /// Where each bin lies among the triangles' corners, which are even in HTK's mels. Band b peaks
  /// at corner b + 1.
  std::array<double, kBins> corner{};

  Tables() {
    for (int i = 0; i < kFrame; ++i) {
      window[i] = 0.5F - 0.5F * static_cast<float>(std::cos(2 * kPi * i / kFrame));
    }
    const auto corner_hz = [](int i) {
      return 700 * (std::pow(1 + kSampleRate / 1400.0, i / (kSide + 1.0)) - 1);
    };
    for (int bin = 0, below = 0; bin < kBins; ++bin) {
      const double hz = static_cast<double>(bin) * kSampleRate / kFrame;
      while (below < kSide && corner_hz(below + 1) <= hz) ++below;
      corner[bin] = below + (hz - corner_hz(below)) / (corner_hz(below + 1) - corner_hz(below));
    }
  }
};

/// A sinc under a Hann window, tabulated from its centre.
constexpr int kZeroCrossings = 32;
constexpr int kStepsEachCrossing = 1024;
std::vector<float> sinc_table() {
  std::vector<float> table(kZeroCrossings * kStepsEachCrossing + 1, 1.0F);
  for (std::size_t i = 1; i < table.size(); ++i) {
    const double x = kPi * static_cast<double>(i) / kStepsEachCrossing;
    table[i] = static_cast<float>(std::sin(x) / x * (0.5 + 0.5 * std::cos(x / kZeroCrossings)));
  }
  return table;
}

}  // namespace

std::vector<float> first_second(std::span<const float> pressure, int sample_rate) {
  std::vector<float> second(kSampleRate);
  if (sample_rate == kSampleRate) {
    std::copy_n(pressure.begin(), std::min(pressure.size(), second.size()), second.begin());
    return second;
  }
  static const std::vector<float> sinc = sinc_table();
  const double step = static_cast<double>(sample_rate) / kSampleRate;
  const double cutoff = min(1.0, 1 / step);
  for (int i = 0; i < kSampleRate; ++i) {
    const double at = i * step;
    const auto first = static_cast<std::int64_t>(max(0.0, std::ceil(at - kZeroCrossings / cutoff)));
    const auto last = min<std::int64_t>(std::ssize(pressure) - 1,
                                        static_cast<std::int64_t>(at + kZeroCrossings / cutoff));
    float total = 0;
    for (std::int64_t j = first; j <= last; ++j) {
      const double steps = std::abs(static_cast<double>(j) - at) * cutoff * kStepsEachCrossing;
      total += pressure[j] * sinc[static_cast<std::size_t>(std::rint(steps))];
    }
    second[i] = static_cast<float>(cutoff) * total;
  }
  return second;
}

std::vector<float> mel_spectrogram(std::span<const float> pressure, int sample_rate) {
  static const Tables tables;
  const std::vector<float> second = first_second(pressure, sample_rate);
  std::vector<float> image(kArea);
  sim::Fourier fourier(kFrame);
  std::vector<Frames>&real = fourier.real, &imaginary = fourier.imaginary;
  std::vector<Frames> corners(kSide + 3);
  for (int first = 0; first < kSide; first += kTogether) {
    for (int i = 0; i < kFrame; ++i) {
      for (int lane = 0; lane < kTogether; ++lane) {
        // Frames are centred, and the signal is mirrored at both ends.
        const int at = std::abs((first + lane) * kHop + i - kFrame / 2);
        real[i].set(lane, tables.window[i] * second[min(at, 2 * (kSampleRate - 1) - at)]);
      }
    }
    std::ranges::fill(imaginary, Frames(0.0F));
    fourier.forward();
    std::ranges::fill(corners, Frames(0.0F));
    for (int bin = 0; bin < kBins; ++bin) {
      const Frames magnitude = sqrt(real[bin] * real[bin] + imaginary[bin] * imaginary[bin]);
      const int below = static_cast<int>(tables.corner[bin]);
      const auto share = static_cast<float>(tables.corner[bin] - below);
      corners[below] += (1 - share) * magnitude;
      corners[below + 1] += share * magnitude;
    }
    for (int band = 0; band < kSide; ++band) corners[band + 1].store(&image[band * kSide + first]);
  }
  const float largest = std::ranges::max(image);
  for (float& value : image) {
    value = value > 1e-4F * largest ? 1 + std::log10(value / largest) / 2 : -1;
  }
  return image;
}

}  // namespace echofield::learn::paper
