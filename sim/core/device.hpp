#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace echofield {

/// Memory where kernels run: the GPU's in a CUDA build. Kokkos starts at the first allocation.
namespace device {

/// Whether the host can read device memory as it is.
bool is_host_memory();
/// Threads that one launch can use.
int concurrency();
/// Zeroed and aligned to 64 bytes.
std::shared_ptr<void> allocate(const char* label, std::size_t bytes);
void upload(void* to_device, const void* from_host, std::size_t bytes);
/// Waits for the kernels launched so far.
void download(void* to_host, const void* from_device, std::size_t bytes);
void copy(void* to_device, const void* from_device, std::size_t bytes);
void zero(void* on_device, std::size_t bytes);

}  // namespace device

/// An array that only kernels may read or write. The host owns it and hands kernels `data()`.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit DeviceArray(const char* label, std::size_t size = 0) : label_(label) { resize(size); }
  DeviceArray(const char* label, std::span<const T> values) : label_(label) { assign(values); }
  DeviceArray(DeviceArray&&) noexcept = default;
  DeviceArray& operator=(DeviceArray&&) noexcept = default;

  std::size_t size() const { return size_; }
  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }

  /// Keeps the memory and its contents if it is large enough; otherwise starts again from zeros.
  void resize(std::size_t size) {
    if (size > capacity_) {
      memory_.reset();
      memory_ = device::allocate(label_, size * sizeof(T));
      capacity_ = size;
    }
    size_ = size;
  }
  void zero() { device::zero(data(), size_ * sizeof(T)); }
  void assign(std::span<const T> values) {
    resize(values.size());
    upload(values);
  }
  void upload(std::span<const T> values, std::size_t first = 0) {
    device::upload(data() + first, values.data(), values.size_bytes());
  }
  void download(std::span<T> values, std::size_t first = 0) const {
    device::download(values.data(), data() + first, values.size_bytes());
  }
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }
  /// The values for the host to read: in place if it can, else copied to `staging`.
  std::span<const T> on_host(std::vector<T>& staging) const {
    if (device::is_host_memory()) return {data(), size_};
    staging.resize(size_);
    download(staging);
    return staging;
  }

 private:
  const char* label_;
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace echofield
