#include "learn/layers/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "sim/core/error.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn {

std::size_t Parameter::count() const {
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies<>());
}

std::size_t Parameters::add(Parameter parameter) {
  constexpr std::size_t kAlignment = 64 / sizeof(float);
  parameter.offset = size_;
  size_ += divide_up(parameter.count(), kAlignment) * kAlignment;
  list_.push_back(std::move(parameter));
  return list_.back().offset;
}

std::size_t Parameters::count() const {
  std::size_t total = 0;
  for (const Parameter& parameter : list_) total += parameter.count();
  return total;
}

void Parameters::initialise(std::uint64_t seed) {
  std::vector<float> flat(size_);
  for (std::size_t i = 0; i < list_.size(); ++i) {
    Random random = Random(seed).stream(i);
    std::generate_n(flat.data() + list_[i].offset, list_[i].count(), [&] {
      return static_cast<float>(list_[i].initial_deviation * random.normal());
    });
  }
  values.assign(flat);
}

std::vector<NamedArray> Parameters::to_host() const {
  const std::vector<float> flat = values.to_host();
  std::vector<NamedArray> arrays;
  arrays.reserve(list_.size());
  for (const Parameter& parameter : list_) {
    const float* first = flat.data() + parameter.offset;
    arrays.push_back({parameter.name, parameter.sizes, {first, first + parameter.count()}});
  }
  return arrays;
}

void Parameters::assign(const std::vector<NamedArray>& arrays) {
  std::vector<float> flat(size_);
  for (const Parameter& parameter : list_) {
    const auto array = std::ranges::find(arrays, parameter.name, &NamedArray::name);
    if (array == arrays.end()) {
      throw InputError(fmt::format("the weights \"{}\" are missing", parameter.name));
    }
    if (array->sizes != parameter.sizes || array->values.size() != parameter.count()) {
      throw InputError(fmt::format("the weights \"{}\" are {}, where the network needs {}",
                                   parameter.name, fmt::join(array->sizes, " x "),
                                   fmt::join(parameter.sizes, " x ")));
    }
    std::ranges::copy(array->values, flat.data() + parameter.offset);
  }
  values.assign(flat);
}

}  // namespace echofield::learn
