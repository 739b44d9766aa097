#include "learn/tensor/tensor.hpp"

namespace echofield::learn {

void Tensor::reshape(Shape shape, Precision precision) {
  shape_ = shape;
  precision_ = stored_as(precision);
  bytes_.resize(shape.size() * value_bytes(precision));
}

void Tensor::assign(Shape shape, std::span<const float> values) {
  if (std::ssize(values) != shape.size()) throw std::logic_error("values do not fit the shape");
  reshape(shape);
  device::upload(data(), values.data(), values.size_bytes());
}

std::vector<float> Tensor::to_host() const {
  std::vector<float> values(shape_.size());
  device::download(values.data(), data(), values.size() * sizeof(float));
  return values;
}

}  // namespace echofield::learn
