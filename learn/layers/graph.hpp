#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "learn/layers/parameters.hpp"

namespace echofield::learn {

/// A network at inference, in the operators of ONNX's set 13, on samples × channels × rows ×
/// columns. Tensors are known by name.
struct Graph {
  using Integers = std::vector<std::int64_t>;
  using Attributes = std::map<std::string, std::variant<std::int64_t, Integers, std::string>>;
  struct Operator {
    std::string type;
    std::vector<std::string> inputs;
    Attributes attributes;
    std::string output;
  };
  struct End {
    std::string name;
    int channels;
  };

  std::vector<End> inputs;
  End output;
  std::vector<Operator> operators;
  std::vector<NamedArray> floats;
  std::map<std::string, Integers> integers;
  std::map<std::size_t, NamedArray> parameters;  ///< the network's, by offset

  // Each returns the name of what it adds.
  std::string apply(std::string type, std::vector<std::string> operands,
                    Attributes attributes = {});
  std::string constant(std::vector<int> sizes, std::vector<float> values);
  std::string number(float value) { return constant({}, {value}); }
  std::string list(Integers values);
  /// A parameter as it is; weights of convolutions and dense layers get their channels second.
  std::string parameter(std::size_t offset);
  std::string channels_of(const std::string& image, std::int64_t first, std::int64_t end) {
    return apply("Slice", {image, list({first}), list({end}), list({1})});
  }
};

}  // namespace echofield::learn
