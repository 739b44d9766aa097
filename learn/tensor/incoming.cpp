#include "learn/tensor/incoming.hpp"

#include "learn/tensor/operations.hpp"

#ifdef ECHOFIELD_CUDA
#include "learn/cuda/runtime.hpp"
#else
#include <algorithm>
#include <vector>
#endif

namespace echofield::learn {
namespace {

/// The values are then written where they will be read.
constexpr bool kInPlace = device::kKind == device::Kind::cpu;

}  // namespace

#ifdef ECHOFIELD_CUDA

struct Incoming::Channel : cuda::Uploader {};

#else

struct Incoming::Channel {
  std::vector<float> host;

  void begin(std::size_t count) { host.resize(count); }
  std::span<float> values() { return host; }
  void send(float* to_device) const {
    const device::Access access;
    std::ranges::copy(host, to_device);
  }
};

#endif

Incoming::Incoming() : channel_(std::make_unique<Channel>()) {}
Incoming::~Incoming() = default;

void Incoming::begin(Shape shape) {
  tensor_.reshape(shape);
  if (!kInPlace) channel_->begin(shape.size());
}

std::span<float> Incoming::values() {
  return kInPlace ? std::span(tensor_.data(), tensor_.shape().size()) : channel_->values();
}

void Incoming::send() {
  if (!kInPlace) channel_->send(tensor_.data());
}

void Incoming::deliver(Tensor& tensor) {
  if (kInPlace) return std::swap(tensor, tensor_);
  tensor.reshape_like(tensor_);
  operations::copy(tensor_, tensor);
}

}  // namespace echofield::learn
