#include "learn/heatmap/score.hpp"

#include <cmath>

namespace echofield::learn {

void Moments::add(double value) {
  ++count;
  sum += value;
  sum_of_squares += value * value;
}

double Moments::mean() const { return count > 0 ? sum / count : NAN; }

double Moments::deviation() const {
  return count > 0 ? std::sqrt(max(0.0, sum_of_squares / count - mean() * mean())) : NAN;
}

void Score::add(const Heatmap& estimate, const Heatmap& truth) {
  for (int c = 0; c < kMapChannels; ++c) {
    Moments pixels;
    for (std::size_t pixel = 0; pixel < truth.pixels.size(); ++pixel) {
      const double right = truth.pixels[pixel][c];
      if (std::isnan(right)) continue;
      const double error = std::abs(estimate.pixels[pixel][c] - right);
      pixels.add(is_time(c) ? 100 * error / right : error);
    }
    if (pixels.count > 0) errors[c / kReportedBands].add(pixels.mean());
  }
}

void Score::add(const Score& other) {
  for (std::size_t i = 0; i < errors.size(); ++i) {
    errors[i].count += other.errors[i].count;
    errors[i].sum += other.errors[i].sum;
    errors[i].sum_of_squares += other.errors[i].sum_of_squares;
  }
}

Heatmap input_rir_baseline(const FloorMap& map, std::span<const Reference> references) {
  Figures mean{};
  for (const Reference& reference : references) {
    for (int c = 0; c < kMapChannels; ++c) {
      mean[c] += reference.sound.figures[c] / static_cast<float>(references.size());
    }
  }
  Heatmap heatmap(map.grid);
  for (int pixel = 0; pixel < map.grid.size(); ++pixel) {
    if (map.inside[pixel]) heatmap.pixels[pixel] = mean;
  }
  return heatmap;
}

}  // namespace echofield::learn
