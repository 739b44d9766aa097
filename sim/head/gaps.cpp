#include "sim/head/gaps.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "sim/geometry/directions.hpp"

namespace echofield::sim {
namespace {

constexpr int kCandidates = 200;  // 14° apart
constexpr double kDegree = kPi / 180;

double angle(double cosine) { return std::acos(clamp(cosine, -1.0, 1.0)); }

/// From `direction` to the nearest other one.
double clearance(std::span<const Vec3f> directions, const Vec3f& direction) {
  float nearest = -1;
  for (const Vec3f& other : directions) {
    if (&other != &direction) nearest = max(nearest, dot(other, direction));
  }
  return angle(nearest);
}

/// A sparse grid has no gaps between its own points.
double widest_step(std::span<const Vec3f> directions) {
  std::vector<double> steps;
  const std::size_t stride = divide_up<std::size_t>(directions.size(), kCandidates);
  for (std::size_t i = 0; i < directions.size(); i += stride) {
    steps.push_back(clearance(directions, directions[i]));
  }
  std::ranges::sort(steps);
  return clamp(0.8 * steps[steps.size() / 2], 15 * kDegree, 40 * kDegree);
}

struct Donor {
  std::size_t index = 0;
  bool mirrored = false;
  double offset = 0;  ///< in the angle from the axis through the ears
  double cost = HUGE_VAL;
};

/// The best on each side of the cone that the direction makes round the axis through the ears.
std::array<Donor, 2> donors_for(std::span<const Vec3f> measured, Vec3f direction,
                                bool is_symmetric) {
  constexpr double kOffsetCost = 6, kMirrorCost = 20 * kDegree;
  std::array<Donor, 2> best{};
  for (std::size_t index = 0; index < measured.size(); ++index) {
    for (const bool mirrored : {false, true}) {
      if (mirrored && !is_symmetric) continue;
      Vec3f from = measured[index];
      if (mirrored) from.y = -from.y;
      const double offset = angle(from.y) - angle(direction.y);
      const double cost = kOffsetCost * std::abs(offset) + angle(dot(from, direction)) +
                          (mirrored ? kMirrorCost : 0);
      Donor& side = best[offset < 0 ? 0 : 1];
      if (cost < side.cost) side = {index, mirrored, std::abs(offset), cost};
    }
  }
  if (best[0].cost == HUGE_VAL) best[0] = best[1];
  if (best[1].cost == HUGE_VAL) best[1] = best[0];
  return best;
}

}  // namespace

void fill_gaps(Hrtf& hrtf, bool is_symmetric) {
  const std::vector<Vec3f> measured = hrtf.directions;
  const double step = widest_step(measured);
  for (int candidate = 0; candidate < kCandidates; ++candidate) {
    const Vec3f direction = spiral_direction(candidate, kCandidates);
    if (clearance(measured, direction) <= step) continue;
    const auto [a, b] = donors_for(measured, direction, is_symmetric);
    const auto share = static_cast<float>(a.offset / (a.offset + b.offset + 1e-12));
    hrtf.directions.push_back(direction);
    for (int ear = 0; ear < hrtf.ears; ++ear) {
      const std::size_t from = hrtf.ears * a.index + (a.mirrored ? 1 - ear : ear);
      const std::size_t to = hrtf.ears * b.index + (b.mirrored ? 1 - ear : ear);
      hrtf.delays.push_back(std::lerp(hrtf.delays[from], hrtf.delays[to], share));
      for (int tap = 0; tap < hrtf.taps; ++tap) {
        hrtf.samples.push_back(std::lerp(hrtf.samples[from * hrtf.taps + tap],
                                         hrtf.samples[to * hrtf.taps + tap], share));
      }
    }
  }
}

}  // namespace echofield::sim
