#pragma once

#include <memory>
#include <span>

#include "learn/tensor/tensor.hpp"

namespace echofield::learn {

/// Values on their way to the device, while earlier kernels run. The four calls come in this order;
/// the middle two may come from other threads than the one that launches kernels.
class Incoming {
 public:
  Incoming();
  ~Incoming();

  void begin(Shape shape);
  /// To be filled; it holds whatever it last held.
  std::span<float> values();
  /// Returns once the values have arrived.
  void send();
  /// On a GPU `tensor` keeps its memory if that is large enough, since a recording may name it.
  void deliver(Tensor& tensor);

 private:
  struct Channel;
  Tensor tensor_;
  std::unique_ptr<Channel> channel_;
};

}  // namespace echofield::learn
