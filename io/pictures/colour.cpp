#include "io/pictures/colour.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace echofield::io {

Colour scale_colour(double share) {
  constexpr std::array<int, 17> kStops{0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d,
                                       0x2c728e, 0x26828e, 0x21918c, 0x1fa088, 0x28ae80, 0x3fbc73,
                                       0x5ec962, 0x84d44b, 0xaddc30, 0xd8e219, 0xfde725};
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
