#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/pack.hpp"

namespace echofield::sim {

/// Adds `gain` times `count` samples to others.
inline void add_scaled(const float* from, float gain, std::int64_t count, float* to) {
  std::int64_t n = 0;
  for (; n + kWide <= count; n += kWide)
    fma(Wide::load(from + n), gain, Wide::load(to + n)).store(to + n);
  for (; n < count; ++n) to[n] += gain * from[n];
}

/// A run of samples out of a longer signal.
struct Excerpt {
  std::int64_t first = 0;
  std::vector<float> samples;
};

/// What a receiver hears, summed from its parts.
struct Recording {
  std::int64_t length;
  std::vector<float> samples;  ///< channels × length

  /// What lies before the start or past the end is dropped.
  void add(int channel, std::int64_t first, std::span<const float> part, float gain = 1) {
    const std::int64_t start = std::max<std::int64_t>(first, 0);
    const std::int64_t end = std::min<std::int64_t>(first + std::ssize(part), length);
    if (start < end)
      add_scaled(&part[start - first], gain, end - start, &samples[channel * length + start]);
  }
};

}  // namespace echofield::sim
