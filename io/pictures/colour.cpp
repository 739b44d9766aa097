#include "io/pictures/colour.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace echofield::io {

Colour scale_colour(double share) {
  constexpr std::array<int, 9> kStops{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                      0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  constexpr int kLast = kStops.size() - 1;
  const double position = std::clamp(share, 0.0, 1.0) * kLast;
  const int below = std::min(static_cast<int>(position), kLast - 1);
  const auto mix = [&](int shift) {
    return std::lerp(kStops[below] >> shift & 255, kStops[below + 1] >> shift & 255,
                     position - below) /
           255;
  };
  return {mix(16), mix(8), mix(0)};
}

}  // namespace echofield::io
