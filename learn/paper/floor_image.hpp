#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learn/heatmap/heatmap.hpp"
#include "learn/paper/resnet.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn::paper {

/// The image spans 20 m.
inline constexpr double kPixelM = 20.0 / kSide;

/// A place in the image, in pixels. Pixel (r, c) reaches from there to (r + 1, c + 1).
struct ImagePoint {
  double row = 0;  ///< along y
  double column = 0;
};

/// A scene in the middle of the image.
struct FloorImage {
  Vec3d centre;
  double pixel_m = kPixelM;        ///< more if the scene would not fit
  ImagePoint reach;                ///< from the middle to the edges of the scene
  std::vector<std::uint8_t> wall;  ///< a surface cuts the plan's level in this pixel
  std::vector<std::uint8_t> mask;  ///< the mesh, seen from above

  FloorImage(const sim::Mesh& mesh, double height_m);

  ImagePoint spot(Vec3d point) const;
  /// The nearest, for a point outside.
  int pixel(Vec3d point) const;
};

/// The paper's FloormapNoise: each pixel of the walls comes from one of ten copies, which are
/// shifted by 0 to 9 pixels each way.
void scatter_walls(FloorImage& plan, Random random);

/// The network's scale: the paper's ranges for MRAS become −1 to 1.
float normalised(int channel, float figure);
/// Times are kept within 0.05 to 8 s.
float denormalised(int channel, float value);

/// kArea pixels of normalised figures: the mean of the receivers within 5 × 5 pixels, smoothed by
/// a Gaussian of one pixel. Both steps average only what is defined. NaN elsewhere.
std::vector<Figures> labels(const FloorImage& plan, std::span<const Vec3d> receivers,
                            std::span<const Figures> figures);

/// Interpolates the network's output, kArea × kMapChannels, at every pixel inside `map`.
Heatmap resampled(const FloorImage& plan, std::span<const float> output, const FloorMap& map);

}  // namespace echofield::learn::paper
