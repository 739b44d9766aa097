#include "learn/tensor/incoming.hpp"

#ifdef ECHOFIELD_CUDA
#include "learn/cuda/runtime.hpp"
#else
#include <algorithm>
#include <vector>
#endif

namespace echofield::learn {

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
  channel_->begin(shape.size());
}

std::span<float> Incoming::values() { return channel_->values(); }

void Incoming::send() { channel_->send(tensor_.data()); }

}  // namespace echofield::learn
