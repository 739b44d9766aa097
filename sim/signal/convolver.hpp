#pragma once

#include <span>
#include <vector>

#include "sim/signal/fourier.hpp"

namespace echofield::sim {

/// Convolves one signal with the channels of a response.
class Convolver {
 public:
  /// No result may be longer than this.
  explicit Convolver(std::size_t longest);

  /// `response` is channels × taps, and the result channels × (the signal's length + taps - 1).
  std::vector<float> operator()(std::span<const float> signal, std::span<const float> response,
                                int channels);

 private:
  Fourier fourier_;
};

}  // namespace echofield::sim
