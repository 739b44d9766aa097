#pragma once

#include "sim/core/random.hpp"

namespace echofield::sim {

/// Values are drawn uniformly between the ends.
struct Range {
  double low = 0;
  double high = 0;

  double draw(Random& random) const { return random.uniform(low, high); }
  /// For ends that are whole numbers, both of which may come.
  std::int64_t draw_whole(Random& random) const {
    return static_cast<std::int64_t>(low) + random.below(static_cast<std::int64_t>(high - low) + 1);
  }
};

}  // namespace echofield::sim
