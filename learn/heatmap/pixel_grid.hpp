#pragma once

#include "sim/core/vec3.hpp"

namespace echofield::learn {

inline constexpr double kPixelM = 0.3;
/// 150 m square.
inline constexpr int kMaxPixels = 512 * 512;

/// Square pixels whose edges pass through the origin, like those of sim::Grid. Rows run along y and
/// columns along x, and a pixel's number is row × columns + column.
struct PixelGrid {
  double left_m = 0;
  double bottom_m = 0;
  int rows = 0;
  int columns = 0;

  /// The smallest grid that covers a scene. Throws InputError past kMaxPixels.
  static PixelGrid covering(const Bounds& bounds);

  int size() const { return rows * columns; }
  double longest_side_m() const { return max(rows, columns) * kPixelM; }
  double x_m(int column) const { return left_m + (column + 0.5) * kPixelM; }
  double y_m(int row) const { return bottom_m + (row + 0.5) * kPixelM; }
  /// The nearest, for a coordinate outside the grid.
  int column_at(double x_m) const;
  int row_at(double y_m) const;
};

}  // namespace echofield::learn
