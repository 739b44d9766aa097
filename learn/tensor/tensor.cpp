#include "learn/tensor/tensor.hpp"

#include <stdexcept>

namespace echofield::learn {

void Tensor::reshape(Shape shape) {
  shape_ = shape;
  values_.resize(shape.size());
}

void Tensor::assign(Shape shape, std::span<const float> values) {
  if (std::ssize(values) != shape.size()) throw std::logic_error("values do not fit the shape");
  reshape(shape);
  values_.upload(values);
}

}  // namespace echofield::learn
