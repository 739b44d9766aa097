#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield {

/// Results on their way to the host, while later kernels run.
template <class T>
class Outgoing {
 public:
  explicit Outgoing(const char* label) : array(label) {}

  /// Kernels fill it before `send`, and leave it alone after.
  DeviceArray<T> array;

  void send() { transfer_.start(array.data(), array.size() * sizeof(T)); }
  /// Any thread may wait. The values last as long as this does.
  std::span<const T> wait() { return {static_cast<const T*>(transfer_.wait()), array.size()}; }

 private:
  device::Transfer transfer_;
};

/// Keeps as many Outgoing as were ever held at once, since pinned memory is slow to get.
template <class T>
class OutgoingPool {
 public:
  explicit OutgoingPool(const char* label) : label_(label) {}

  std::shared_ptr<Outgoing<T>> take(std::size_t size) {
    std::size_t index = 0;
    while (index < all_.size() && all_[index].use_count() > 1) ++index;
    std::atomic_thread_fence(std::memory_order_acquire);  // after the last holder's reads
    if (index == all_.size()) all_.push_back(std::make_shared<Outgoing<T>>(label_));
    Outgoing<T>& outgoing = *all_[index];
    outgoing.wait();  // its holder may not have
    outgoing.array.resize(size);
    return all_[index];
  }

 private:
  const char* label_;
  std::vector<std::shared_ptr<Outgoing<T>>> all_;
};

}  // namespace echofield
