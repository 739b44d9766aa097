#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/signal/fourier.hpp"

namespace echofield::sim {

/// Convolves through Fourier transforms, and keeps their tables from call to call.
class Convolver {
 public:
  struct Pair {
    std::span<const float> signal, response;  ///< neither is empty
    /// None, or a smooth equaliser's, at even steps from 0 to half the sample rate. The pairs of a
    /// call have equally many.
    std::span<const float> gains{};
  };

  /// Each result has its signal's length + its response's - 1.
  std::vector<std::vector<float>> operator()(std::span<const Pair> pairs);
  /// One signal with each channel of a response, which is channels × taps. `gains` likewise
  /// has a row for each channel.
  std::vector<std::vector<float>> operator()(std::span<const float> signal,
                                             std::span<const float> response, int channels,
                                             std::span<const float> gains = {});
  /// The same for a signal of any length, in blocks. It adds to `result`, which is channels ×
  /// samples, as much as fits.
  void add(std::span<const float> signal, std::span<const float> response, int channels,
           std::span<float> result);

 private:
  /// As many as share a transform.
  void convolve_together(std::span<const Pair> pairs, std::vector<std::vector<float>>& results);

  std::map<int, Fourier> by_size_;
};

}  // namespace echofield::sim
