#include "learn/layers/graph.hpp"

namespace echofield::learn {

std::string Graph::apply(std::string type, std::vector<std::string> operands,
                         Attributes attributes) {
  std::string name = type + std::to_string(operators.size());
  operators.push_back({std::move(type), std::move(operands), std::move(attributes), name});
  return name;
}

std::string Graph::constant(std::vector<int> sizes, std::vector<float> values) {
  floats.push_back(
      {"constant" + std::to_string(floats.size()), std::move(sizes), std::move(values)});
  return floats.back().name;
}

std::string Graph::list(Integers values) {
  return integers.emplace("list" + std::to_string(integers.size()), std::move(values)).first->first;
}

std::string Graph::parameter(std::size_t offset) {
  const NamedArray& own = parameters.at(offset);
  NamedArray& added = floats.emplace_back(own);
  if (own.sizes.size() == 1) return added.name;
  const int side = own.sizes.size() == 4 ? own.sizes[1] : 1;
  const std::size_t taps = std::size_t(side) * side, channels = own.sizes.back();
  added.sizes = {own.sizes[0], own.sizes.back(), side, side};
  for (std::size_t i = 0; i < own.values.size(); ++i) {
    const std::size_t within = i % (taps * channels);
    added.values[i - within + within % channels * taps + within / channels] = own.values[i];
  }
  return added.name;
}

}  // namespace echofield::learn
