#pragma once

#include <algorithm>
#include <cmath>

namespace echofield::learn {

/// Sums from which a mean and a deviation follow. Those of several ranks add up.
struct Moments {
  double count = 0;
  double sum = 0;
  double sum_of_squares = 0;

  void add(double value) { add(Moments{1, value, value * value}); }
  void add(const Moments& other) {
    count += other.count;
    sum += other.sum;
    sum_of_squares += other.sum_of_squares;
  }
  /// NaN if nothing was added.
  double mean() const { return count > 0 ? sum / count : NAN; }
  double deviation() const {
    return count > 0 ? std::sqrt(std::max(0.0, sum_of_squares / count - mean() * mean())) : NAN;
  }
};

}  // namespace echofield::learn
