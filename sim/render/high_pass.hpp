#pragma once

#include "sim/core/device.hpp"
#include "sim/render/rows.hpp"

namespace echofield::sim {

/// Image sources' pulses are all positive, so far below a room's modes they add up in phase, to
/// many times the energy that they carry. Like Allen and Berkley (1979) we filter that out, but
/// from the reflections alone: direct sound stays an exact impulse.
class HighPass {
 public:
  /// A Butterworth filter of two poles. It takes 0.06 dB from the lower edge of the 125 Hz octave.
  static constexpr double kCutoffHz = 30;
  /// By then its ringing has fallen 70 dB.
  static constexpr double kRingingS = 0.06;

  /// The filter as it acts on kLanes samples at once. Its memory is one complex number.
  struct Block {
    float response[2 * kLanes];  ///< zeros, then the start of the impulse response
    Lanes out_re, out_im;        ///< what the memory adds to each sample
    Lanes in_re, in_im;          ///< what each sample adds to the memory
    float kept_re, kept_im;      ///< what a block leaves of the memory
  };

  explicit HighPass(int sample_rate);
  /// Filters each row's samples in place, up to its `paths_end`.
  void apply(const RenderRows& rows) const;

 private:
  DeviceArray<Block> block_{"sim::high_pass"};
};

}  // namespace echofield::sim
