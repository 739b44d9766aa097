#include "learn/heatmap/pixel_grid.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/core/error.hpp"

namespace echofield::learn {
namespace {

int nearest(double offset_m, int count) {
  return static_cast<int>(clamp(std::floor(offset_m / kPixelM), 0.0, count - 1.0));
}

}  // namespace

PixelGrid PixelGrid::covering(const Bounds& bounds) {
  constexpr double kRounding = 1e-4;
  const double left = std::floor(bounds.low.x / kPixelM + kRounding);
  const double bottom = std::floor(bounds.low.y / kPixelM + kRounding);
  const double columns = max(1.0, std::ceil(bounds.high.x / kPixelM - kRounding) - left);
  const double rows = max(1.0, std::ceil(bounds.high.y / kPixelM - kRounding) - bottom);
  if (!(rows * columns <= kMaxPixels)) {
    throw InputError(fmt::format("the plan is {:.0f} x {:.0f} m, and maps cover at most {:.0f} m²",
                                 bounds.size().x, bounds.size().y, kMaxPixels * kPixelM * kPixelM));
  }
  return {left * kPixelM, bottom * kPixelM, static_cast<int>(rows), static_cast<int>(columns)};
}

int PixelGrid::column_at(double x_m) const { return nearest(x_m - left_m, columns); }

int PixelGrid::row_at(double y_m) const { return nearest(y_m - bottom_m, rows); }

}  // namespace echofield::learn
