#include "learn/heatmap/rim.hpp"

#include <algorithm>
#include <cmath>

namespace echofield::learn {
namespace {

constexpr double kPapersPixelM = 20.0 / 128;
constexpr int kReach = 2;
/// Both filters stay on the grid.
constexpr int kMargin = 2 * kReach;

int cell(double metres) { return static_cast<int>(std::floor(metres / kPapersPixelM)); }

/// Along rows or columns, with σ of one pixel.
std::vector<Figures> blurred(const std::vector<Figures>& image, int stride) {
  const float sum = 1 + 2 * std::exp(-0.5F) + 2 * std::exp(-2.0F);
  std::vector<Figures> result(image.size());
  for (int tap = -kReach; tap <= kReach; ++tap) {
    const float weight = std::exp(-0.5F * static_cast<float>(tap * tap)) / sum;
    for (int pixel = kReach * stride; pixel + kReach * stride < std::ssize(image); ++pixel) {
      const Figures from = image[pixel + tap * stride];
      for (int c = 0; c < kMapChannels; ++c) result[pixel][c] += weight * from[c];
    }
  }
  return result;
}

}  // namespace

RimPainter::RimPainter(std::span<const Vec3d> receivers) {
  const auto [left, right] = std::ranges::minmax(receivers, {}, &Vec3d::x);
  const auto [bottom, top] = std::ranges::minmax(receivers, {}, &Vec3d::y);
  const int first_column = cell(left.x) - kMargin;
  const int first_row = cell(bottom.y) - kMargin;
  grid_.columns = cell(right.x) + kMargin + 1 - first_column;
  grid_.rows = cell(top.y) + kMargin + 1 - first_row;
  for (const Vec3d& at : receivers) {
    pixels_.push_back((cell(at.y) - first_row) * grid_.columns + cell(at.x) - first_column);
  }
}

Heatmap RimPainter::paint(std::span<const Figures> figures) const {
  std::vector<MaskedMean> pooled(grid_.size());
  for (std::size_t i = 0; i < pixels_.size(); ++i) {
    for (int row = -kReach; row <= kReach; ++row) {
      for (int column = -kReach; column <= kReach; ++column)
        pooled[pixels_[i] + row * grid_.columns + column].add(figures[i], 1);
    }
  }
  Heatmap heatmap(grid_);
  for (int pixel = 0; pixel < grid_.size(); ++pixel) heatmap.pixels[pixel] = pooled[pixel].mean(0);
  heatmap.pixels = blurred(blurred(heatmap.pixels, 1), grid_.columns);
  for (int pixel = 0; pixel < grid_.size(); ++pixel) {
    const Figures mean = pooled[pixel].mean();
    for (int c = 0; c < kMapChannels; ++c) {
      if (std::isnan(mean[c])) heatmap.pixels[pixel][c] = NAN;
    }
  }
  return heatmap;
}

}  // namespace echofield::learn
