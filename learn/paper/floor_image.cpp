#include "learn/paper/floor_image.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace echofield::learn::paper {
namespace {

int index_of(double coordinate) {
  return static_cast<int>(clamp(std::floor(coordinate), 0.0, kSide - 1.0));
}

void fill_triangle(const std::array<ImagePoint, 3>& corners, std::vector<std::uint8_t>& mask) {
  const auto side = [&](int edge, ImagePoint p) {
    const ImagePoint a = corners[edge];
    const ImagePoint b = corners[(edge + 1) % 3];
    return (b.row - a.row) * (p.column - a.column) - (b.column - a.column) * (p.row - a.row);
  };
  const double area = side(0, corners[2]);
  if (std::abs(area) < 1e-9) return;
  const auto [top, bottom] = std::minmax({corners[0].row, corners[1].row, corners[2].row});
  const auto [left, right] = std::minmax({corners[0].column, corners[1].column, corners[2].column});
  for (int row = index_of(top); row <= index_of(bottom); ++row) {
    for (int column = index_of(left); column <= index_of(right); ++column) {
      const ImagePoint p{row + 0.5, column + 0.5};
      if (std::min({side(0, p) / area, side(1, p) / area, side(2, p) / area}) > -1e-9) {
        mask[row * kSide + column] = 1;
      }
    }
  }
}

/// Calls `visit(pixel, squared distance)` over 5 × 5 pixels.
template <class Visit>
void around(int pixel, const Visit& visit) {
  const int row = pixel / kSide;
  const int column = pixel % kSide;
  for (int r = max(row - 2, 0); r <= min(row + 2, kSide - 1); ++r) {
    for (int c = max(column - 2, 0); c <= min(column + 2, kSide - 1); ++c) {
      visit(r * kSide + c, (r - row) * (r - row) + (c - column) * (c - column));
    }
  }
}

}  // namespace

FloorImage::FloorImage(const sim::Mesh& mesh, double height_m) : wall(kArea), mask(kArea) {
  const Bounds bounds = mesh.bounds();
  const Vec3d size = bounds.size();
  centre = bounds.low + size * 0.5;
  pixel_m = max(kPixelM, max(size.x, size.y) / (kSide - 1));
  reach = {size.y / pixel_m / 2, size.x / pixel_m / 2};
  for (const WallSegment& segment : slice(mesh, height_m)) {
    const Vec3d along = segment.to - segment.from;
    const int steps = 1 + static_cast<int>(4 * norm(along) / pixel_m);
    for (int i = 0; i <= steps; ++i) wall[pixel(segment.from + along * (1.0 * i / steps))] = 1;
  }
  mask = wall;
  for (const sim::Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    fill_triangle({spot(a), spot(b), spot(c)}, mask);
  }
}

ImagePoint FloorImage::spot(Vec3d point) const {
  return {(point.y - centre.y) / pixel_m + kSide / 2.0,
          (point.x - centre.x) / pixel_m + kSide / 2.0};
}

int FloorImage::pixel(Vec3d point) const {
  const ImagePoint at = spot(point);
  return index_of(at.row) * kSide + index_of(at.column);
}

void scatter_walls(FloorImage& plan, Random random) {
  constexpr int kCopies = 10;
  constexpr int kShifts = 10;
  std::array<Step, kCopies> shifts{};
  for (Step& shift : shifts) {
    shift = {static_cast<int>(random.below(kShifts)), static_cast<int>(random.below(kShifts))};
  }
  const std::vector<std::uint8_t> clean = plan.wall;
  for (int pixel = 0; pixel < kArea; ++pixel) {
    const Step shift = shifts[random.below(kCopies)];
    const int row = pixel / kSide - shift.rows;
    const int column = pixel % kSide - shift.columns;
    plan.wall[pixel] = row >= 0 && column >= 0 ? clean[row * kSide + column] : 0;
  }
}

float normalised(int channel, float figure) {
  const Quantity& range = kQuantities[channel / kReportedBands];
  return 2 * (figure - range.low) / (range.high - range.low) - 1;
}

float denormalised(int channel, float value) {
  const Quantity& range = kQuantities[channel / kReportedBands];
  const float figure = range.low + (value + 1) / 2 * (range.high - range.low);
  return is_time(channel) ? clamp(figure, 0.05F, 8.0F) : figure;
}

std::vector<Figures> labels(const FloorImage& plan, std::span<const Vec3d> receivers,
                            std::span<const Figures> figures) {
  std::vector<MaskedMean> pooled(kArea);
  std::vector<int> reached;
  std::vector<bool> is_reached(kArea);
  for (std::size_t i = 0; i < receivers.size(); ++i) {
    Figures scaled;
    for (int c = 0; c < kMapChannels; ++c) scaled[c] = normalised(c, figures[i][c]);
    around(plan.pixel(receivers[i]), [&](int pixel, int /*squared*/) {
      if (!plan.mask[pixel]) return;
      pooled[pixel].add(scaled, 1);
      if (!is_reached[pixel]) reached.push_back(pixel);
      is_reached[pixel] = true;
    });
  }
  std::vector<Figures> means(kArea, kUndefined);
  for (const int pixel : reached) means[pixel] = pooled[pixel].mean();

  std::array<float, 9> gaussian{};
  for (int squared = 0; squared < 9; ++squared) {
    gaussian[squared] = std::exp(-0.5F * static_cast<float>(squared));
  }
  std::vector<Figures> smoothed(kArea, kUndefined);
  for (const int pixel : reached) {
    MaskedMean near;
    around(pixel, [&](int other, int squared) { near.add(means[other], gaussian[squared]); });
    const Figures mean = near.mean();
    for (int c = 0; c < kMapChannels; ++c) {
      if (!std::isnan(means[pixel][c])) smoothed[pixel][c] = mean[c];
    }
  }
  return smoothed;
}

Heatmap resampled(const FloorImage& plan, std::span<const float> output, const FloorMap& map) {
  Heatmap heatmap(map.grid);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (!map.inside[pixel]) continue;
    const ImagePoint at = plan.spot(map.centre(pixel));
    const double down = at.row - 0.5 - std::floor(at.row - 0.5);
    const double across = at.column - 0.5 - std::floor(at.column - 0.5);
    Figures values{};
    for (const int r : {0, 1}) {
      for (const int c : {0, 1}) {
        const auto weight = static_cast<float>((r ? down : 1 - down) * (c ? across : 1 - across));
        const int from = index_of(at.row - 0.5 + r) * kSide + index_of(at.column - 0.5 + c);
        for (int i = 0; i < kMapChannels; ++i)
          values[i] += weight * output[from * kMapChannels + i];
      }
    }
    for (int i = 0; i < kMapChannels; ++i) heatmap.pixels[pixel][i] = denormalised(i, values[i]);
  }
  return heatmap;
}

}  // namespace echofield::learn::paper
