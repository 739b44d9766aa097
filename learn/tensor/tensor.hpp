#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "learn/tensor/precision.hpp"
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

/// Values on the device. Its memory only grows, so a step allocates nothing once shapes repeat.
class Tensor {
 public:
  const Shape& shape() const { return shape_; }
  Precision precision() const { return precision_; }

  void* bytes() { return bytes_.data(); }
  const void* bytes() const { return bytes_.data(); }
  /// T is float or Bf16, whichever it holds.
  template <class T = float>
  T* data() {
    require_values_of(sizeof(T));
    return static_cast<T*>(bytes());
  }
  template <class T = float>
  const T* data() const {
    require_values_of(sizeof(T));
    return static_cast<const T*>(bytes());
  }

  /// The values are then unspecified.
  void reshape(Shape shape, Precision precision = Precision::fp32);
  void reshape_like(const Tensor& other) { reshape(other.shape_, other.precision_); }
  /// These two are for fp32.
  void assign(Shape shape, std::span<const float> values);
  std::vector<float> to_host() const;

 private:
  void require_values_of(std::size_t bytes) const {
    if (bytes != value_bytes(precision_)) throw std::logic_error("a tensor has another precision");
  }

  Shape shape_;
  Precision precision_ = Precision::fp32;
  DeviceArray<char> bytes_{"learn::tensor"};
};

}  // namespace echofield::learn
