#pragma once

#include <span>
#include <vector>

#include "sim/core/vec3.hpp"

namespace echofield::sim {

struct PointPair {
  std::size_t source = 0;
  std::size_t receiver = 0;
};

/// A pair for each receiver that is less than kMinSeparationM from a source, by more than rounding.
/// Takes time n log n for n points.
std::vector<PointPair> pairs_too_close(std::span<const Vec3d> sources,
                                       std::span<const Vec3d> receivers);

}  // namespace echofield::sim
