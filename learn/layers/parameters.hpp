#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield::learn {

/// One array of weights or biases, as a stretch of the flat buffers.
struct Parameter {
  std::string name;
  std::vector<int> sizes;
  float initial_deviation = 0;
  bool decays = false;  ///< whether weight decay applies
  std::size_t offset = 0;

  std::size_t count() const;
};

/// A parameter's values on the host, as a model file holds them.
struct NamedArray {
  std::string name;
  std::vector<int> sizes;
  std::vector<float> values;
};

/// All of a network's parameters in one buffer, and their gradients in another, in the order of the
/// layers. A backward pass thus finishes the gradients from the end, and any finished stretch can
/// go to the other ranks as one message.
class Parameters {
 public:
  /// Returns the parameter's offset, which is aligned for any back end.
  std::size_t add(Parameter parameter);
  /// Draws every value afresh from a normal distribution.
  void initialise(std::uint64_t seed);

  std::vector<NamedArray> to_host() const;
  /// Throws InputError unless the names and sizes are those of `list()`.
  void assign(const std::vector<NamedArray>& arrays);

  const std::vector<Parameter>& list() const { return list_; }
  /// The length of the buffers. Gaps between parameters hold zeros.
  std::size_t size() const { return size_; }
  /// The number of values that training changes.
  std::size_t count() const;

  DeviceArray<float> values{"learn::parameters"};
  DeviceArray<float> gradients{"learn::gradients"};

 private:
  std::vector<Parameter> list_;
  std::size_t size_ = 0;
};

}  // namespace echofield::learn
