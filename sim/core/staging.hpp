#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "sim/core/device.hpp"
#include "sim/core/portable.hpp"

namespace echofield {

/// Arrays for kernels that any thread may gather, and that reach the device later, as one.
class Staging {
 public:
  explicit Staging(const char* label) : bytes_(label) {}

  /// `upload` sets the pointer, which must stay where it is. Without values, it stays null.
  template <class T>
  void add(const T*& pointer, std::span<const std::type_identity_t<T>> values) {
    constexpr std::size_t kAlignment = 64;
    pointer = nullptr;
    if (values.empty()) return;
    const std::size_t offset = divide_up(waiting_.size(), kAlignment) * kAlignment;
    waiting_.resize(offset + values.size_bytes());
    std::memcpy(waiting_.data() + offset, values.data(), values.size_bytes());
    pointers_.emplace_back([&pointer, offset](const std::byte* base) {
      pointer = reinterpret_cast<const T*>(base + offset);
    });
  }

  /// Does nothing the second time.
  void upload() {
    if (pointers_.empty()) return;
    bytes_.assign(std::exchange(waiting_, {}));
    for (const auto& set : std::exchange(pointers_, {})) set(bytes_.data());
  }

 private:
  std::vector<std::byte> waiting_;
  std::vector<std::function<void(const std::byte*)>> pointers_;
  DeviceArray<std::byte> bytes_;
};

}  // namespace echofield
