#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield::learn {

/// Samples, rows, columns and channels, the last varying fastest (NHWC). A vector is 1 × 1 pixels.
struct Shape {
  int samples = 0;
  int rows = 0;
  int columns = 0;
  int channels = 0;

  std::int64_t pixels() const { return std::int64_t{samples} * rows * columns; }
  std::int64_t size() const { return pixels() * channels; }
  Shape with_channels(int count) const { return {samples, rows, columns, count}; }
  auto operator<=>(const Shape&) const = default;
};

/// Floats on the device. Its memory only grows, so a step allocates nothing once shapes repeat.
class Tensor {
 public:
  const Shape& shape() const { return shape_; }
  float* data() { return values_.data(); }
  const float* data() const { return values_.data(); }

  /// The values are then unspecified.
  void reshape(Shape shape);
  void assign(Shape shape, std::span<const float> values);
  std::vector<float> to_host() const { return values_.to_host(); }

 private:
  Shape shape_;
  DeviceArray<float> values_{"learn::tensor"};
};

}  // namespace echofield::learn
