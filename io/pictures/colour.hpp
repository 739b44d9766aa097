#pragma once

namespace echofield::io {

/// sRGB, in 0..1.
struct Colour {
  double red = 0, green = 0, blue = 0;
};

constexpr Colour grey(double level) { return {level, level, level}; }
inline constexpr Colour kInk = grey(0.1);
inline constexpr Colour kWhite = grey(1);

/// Viridis (Smith and van der Walt, CC0) from 0 to 1. Its lightness rises evenly, so it survives
/// grey print and colour blindness.
Colour scale_colour(double share);

}  // namespace echofield::io
