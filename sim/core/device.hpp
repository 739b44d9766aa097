#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <vector>

namespace echofield {

/// Memory where kernels run: the GPU's in a CUDA build. Kokkos starts at the first allocation.
namespace device {

/// `emulated` is for tests: a CPU that runs the kernels in their GPU shapes, on memory of its own.
enum class Kind { cpu, emulated, cuda };
#if defined(ECHOFIELD_CUDA)
inline constexpr Kind kKind = Kind::cuda;
#elif defined(ECHOFIELD_EMULATE_GPU)
inline constexpr Kind kKind = Kind::emulated;
#else
inline constexpr Kind kKind = Kind::cpu;
#endif

/// Names this process's GPU among those visible, before anything else here is called. Otherwise it
/// is the first, unshared.
void choose(int gpu, int ranks_sharing);
/// A thread holds this while it uses a device that is shared: a GPU, or a pool of threads. With
/// Serial Kokkos each thread runs its own kernels, and the lock is empty.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock();

/// Threads that one launch can use.
int concurrency();
/// This rank's share of the device's free bytes. A CPU sets no limit.
std::size_t memory_budget();
/// The cudaStream_t of every kernel and copy here; null without CUDA.
void* stream();
/// Waits for the kernels launched so far.
void wait();

/// While one lives, the host may stand in for a kernel and touch the memory of a CPU device.
struct Access {
  Access();
  ~Access();
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
};

/// A copy to the host that follows the kernels launched so far, and runs beside later ones.
class Transfer {
 public:
  Transfer();
  ~Transfer();

  /// The source must stay as it is while the copy is in use: a CPU device makes none.
  void start(const void* from_device, std::size_t bytes);
  /// Returns the copy. Any thread may call it.
  const void* wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Zeroed and aligned to 64 bytes. It is got and given back in the order of the kernels, so another
/// stream must follow them before it uses the memory, and lead them before the memory is freed.
std::shared_ptr<void> allocate(const char* label, std::size_t bytes);
/// Follows the kernels launched so far without waiting for them. The source is free on return.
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
  /// Assigns, and returns `data()` for a view.
  T* to_device(std::span<const T> values) {
    assign(values);
    return data();
  }
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }

 private:
  const char* label_;
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace echofield
