#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "learn/tensor/operations.hpp"
#include "sim/core/random.hpp"
#include "sim/scene/scene.hpp"

namespace echofield::learn::test {

inline std::vector<float> noise(std::int64_t count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.normal());
  return values;
}

inline Tensor tensor_of(Shape shape, std::span<const float> values, Precision precision) {
  Tensor given, stored;
  given.assign(shape, values);
  stored.reshape(shape, precision);
  operations::copy(given, stored);
  return stored;
}

inline std::vector<float> floats_of(const Tensor& tensor) {
  Tensor wide;
  wide.reshape(tensor.shape());
  operations::copy(tensor, wide);
  return wide.to_host();
}

/// Infinite if a value is NaN, or the lengths differ.
template <class A, class B>
double largest_difference(const A& a, const B& b) {
  if (a.size() != b.size()) return HUGE_VAL;
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(static_cast<double>(a[i]) - b[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

/// A 6 × 3 × 2.7 m box with a wall of no thickness across x = 3, from y = 0 to `wall_end_m`.
inline sim::Mesh two_rooms(double wall_end_m) {
  sim::Mesh mesh = sim::shoebox_mesh({6, 3, 2.7});
  mesh.add_quad({{{3, 0, 0}, {3, wall_end_m, 0}, {3, wall_end_m, 2.7}, {3, 0, 2.7}}}, 2);
  return mesh;
}

}  // namespace echofield::learn::test
