#pragma once

#include <span>
#include <vector>

#include "learn/heatmap/heatmap.hpp"

namespace echofield::learn {

/// Makes maps as the code released with "Scene-wide Acoustic Parameter Estimation" does, only so
/// that scores can be set beside the paper's. On pixels of 0.15625 m it averages the receivers in
/// each 5 × 5 square, through walls, and then blurs with a 5 × 5 Gaussian that takes the empty
/// pixels for zeros. So values fall to 0.70 of themselves along a map's rim, and 0.49 at a corner.
class RimPainter {
 public:
  explicit RimPainter(std::span<const Vec3d> receivers);

  /// Only its rows and columns have meaning, since the pixels are not of kPixelM.
  const PixelGrid& grid() const { return grid_; }
  /// Takes each receiver's figures. Undefined ones count as no receiver.
  Heatmap paint(std::span<const Figures> figures) const;

 private:
  PixelGrid grid_;
  std::vector<int> pixels_;  ///< of each receiver
};

}  // namespace echofield::learn
