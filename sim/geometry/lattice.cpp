#include "sim/geometry/lattice.hpp"

#include <algorithm>

namespace echofield::sim {

Lattice::Lattice(const Geometry& geometry) : geometry_(geometry) {
  constexpr double kMostPoints = 1e6;
  constexpr int kFewestAlong = 8;
  const Vec3d size = geometry.bounds().size();
  for (double spacing_m = 0.25;; spacing_m *= 1.2) {
    double points = 1;
    for (int axis = 0; axis < 3; ++axis)
      points *= counts_[axis] = max(static_cast<int>(size[axis] / spacing_m) + 1, kFewestAlong);
    if (points <= kMostPoints) break;
  }
  spacing_m_ = {size.x / counts_[0], size.y / counts_[1], size.z / counts_[2]};
  // Not the cells' middles, which walls at round coordinates would pass through.
  origin_ = geometry.bounds().low +
            Vec3d{0.4731 * spacing_m_.x, 0.5283 * spacing_m_.y, 0.4877 * spacing_m_.z};
  for (int axis = 0, step = 1; axis < 3; step *= counts_[axis++]) {
    for (int block = 0; block < this->size(); block += step * counts_[axis]) {
      for (int first = block; first < block + step; ++first) add_runs(first, axis, step);
    }
  }
}

Vec3d Lattice::point(int index) const {
  const int column = index % counts_[0], row = index / counts_[0] % counts_[1];
  const int layer = index / counts_[0] / counts_[1];
  return origin_ + Vec3d{column * spacing_m_.x, row * spacing_m_.y, layer * spacing_m_.z};
}

void Lattice::add_runs(int first, int axis, int step) {
  constexpr int kMostSurfaces = 10'000;
  const Vec3d way{axis == 0 ? 1.0 : 0, axis == 1 ? 1.0 : 0, axis == 2 ? 1.0 : 0};
  const double spacing_m = spacing_m_[axis], past_m = 4 * geometry_.standoff_m();
  const Vec3d start = point(first);
  double at_m = -spacing_m - past_m;
  int next = 0, since_run = 0;
  for (int surfaces = 0; next < counts_[axis]; ++surfaces, ++since_run) {
    at_m += surfaces < kMostSurfaces ? geometry_.distance_m(start + way * at_m, way) : HUGE_VAL;
    const int end = static_cast<int>(clamp<double>(std::ceil(at_m / spacing_m), 0, counts_[axis]));
    at_m += past_m;
    if (end <= next) continue;
    if (next > 0) runs_.back().sheet_after = since_run == 1;
    runs_.push_back({axis, first + next * step, first + (end - 1) * step, step, surfaces == 0,
                     std::isinf(at_m), false});
    next = end;
    since_run = 0;
  }
}

std::optional<int> Lattice::seen_from(Vec3d from) const {
  int nearest = 0;
  std::array<int, 3> others{};
  for (int axis = 0, step = 1; axis < 3; step *= counts_[axis++]) {
    const double place =
        clamp((from[axis] - origin_[axis]) / spacing_m_[axis], 0.0, counts_[axis] - 1.0001);
    const int low = static_cast<int>(place);
    nearest += step * (place - low < 0.5 ? low : low + 1);
    others[axis] = place - low < 0.5 ? step : -step;
  }
  const auto [x, y, z] = others;
  for (const int offset : {0, x, y, z, x + y, x + z, y + z, x + y + z}) {
    if (geometry_.visible(from, point(nearest + offset))) return nearest + offset;
  }
  return std::nullopt;
}

}  // namespace echofield::sim
