#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "sim/core/device.hpp"
#include "sim/core/device_cuda.hpp"
#include "sim/core/device_events.hpp"
#include "sim/core/emulated_memory.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::device {
namespace {

using Execution = Kokkos::DefaultExecutionSpace;
using Space = Execution::memory_space;
using Bytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

static_assert((kKind == Kind::cuda) != std::is_same_v<Space, Kokkos::HostSpace>,
              "Kokkos must run on the host, or on CUDA with ECHOFIELD_CUDA");

int chosen_gpu = 0;
int ranks_on_gpu = 1;

void start() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (Kokkos::is_initialized()) return;
    start_kokkos(chosen_gpu);
    std::atexit([] { Kokkos::finalize(); });
  });
}

/// A large array gets whole huge pages, where the system has them. They take a tenth of the time to
/// map, and tallies that are written at random then stay in the translation cache.
[[maybe_unused]] std::shared_ptr<void> allocate_on_host(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20, kCacheLine = 64;
  const std::size_t alignment = bytes >= kHugePage / 4 ? kHugePage : kCacheLine;
  const std::size_t size = divide_up(bytes, alignment) * alignment;
  std::shared_ptr<void> memory(std::aligned_alloc(alignment, size), std::free);
  if (!memory) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(memory.get(), size, MADV_HUGEPAGE);
  return memory;
}

[[maybe_unused]] Bytes bytes_at(const void* address, std::size_t bytes) {
  return Bytes(static_cast<char*>(const_cast<void*>(address)), bytes);
}

/// Between any two places, where the device is a CPU.
[[maybe_unused]] void copy_on_host(void* to, const void* from, std::size_t bytes) {
  if constexpr (kKind == Kind::cpu) {
    Kokkos::deep_copy(Execution(), bytes_at(to, bytes), bytes_at(from, bytes));
  } else {
    emulated::refuse_in_recording("copy to or from the host");
    const Access access;
    std::memcpy(to, from, bytes);
  }
}

/// Frees an array of a GPU, or of an emulated one.
struct Releaser {
  const char* label;
  std::size_t bytes;

  void operator()(void* address) const {
    if (!Kokkos::is_initialized()) return;  // the process is ending
    count_release();
    events::released(label, address, bytes);
    if (bytes > cuda::kMostPooledBytes) events::round_trip("release");
    if constexpr (kKind == Kind::cuda) {
      cuda::release(address, bytes);
    } else {
      emulated::release(address);
    }
  }
};

}  // namespace

void choose(int gpu, int ranks_sharing) {
  if (Kokkos::is_initialized() && gpu != chosen_gpu)
    throw std::logic_error("a GPU is in use already");
  chosen_gpu = gpu;
  ranks_on_gpu = ranks_sharing;
}

std::unique_lock<std::recursive_mutex> lock() {
  if (kSerial && kKind == Kind::cpu) return {};
  static std::recursive_mutex mutex;
  // A forked process has none of the other threads, which might have held it.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
  return std::unique_lock(mutex);
}

int concurrency() {
  start();
  return Execution().concurrency();
}

std::size_t memory_budget() {
  start();
  std::size_t free = std::numeric_limits<std::size_t>::max();
  if constexpr (kKind == Kind::cuda) free = cuda::free_bytes();
  if constexpr (kKind == Kind::emulated) free = emulated::free_bytes();
  return free / ranks_on_gpu;
}

void* stream() {
  start();
#ifdef KOKKOS_ENABLE_CUDA
  return Execution().cuda_stream();
#else
  return nullptr;
#endif
}

void wait() {
  emulated::refuse_in_recording("wait");
  start();
  if constexpr (kKind != Kind::cpu) events::round_trip("wait");
  if constexpr (kKind == Kind::cuda) {
    cuda::wait();
  } else {
    Execution().fence();
  }
}

Access::Access() {
  if constexpr (kKind == Kind::emulated) emulated::open();
}
Access::~Access() {
  if constexpr (kKind == Kind::emulated) emulated::close();
}

std::shared_ptr<void> allocate(const char* label, std::size_t bytes) {
  emulated::refuse_in_recording("allocate");
  start();
  std::shared_ptr<void> memory;
  if constexpr (kKind == Kind::cpu) {
    memory = allocate_on_host(bytes);
  } else {
    if constexpr (kKind == Kind::cuda) {
      memory = {cuda::allocate(label, bytes), Releaser{label, bytes}};
    } else {
      memory = {emulated::allocate(bytes), Releaser{label, bytes}};
    }
    events::allocated(label, memory.get(), bytes);
  }
  zero(memory.get(), bytes);
  return memory;
}

void upload(void* to_device, const void* from_host, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (kKind == Kind::cuda) {
    cuda::upload(to_device, from_host, bytes);
  } else {
    copy_on_host(to_device, from_host, bytes);
  }
}

void download(void* to_host, const void* from_device, std::size_t bytes) {
  if (bytes == 0) return wait();
  if constexpr (kKind != Kind::cpu) events::round_trip("download");
  if constexpr (kKind == Kind::cuda) {
    cuda::download(to_host, from_device, bytes);
  } else {
    copy_on_host(to_host, from_device, bytes);
    Execution().fence();
  }
}

void copy(void* to_device, const void* from_device, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (kKind == Kind::cuda) {
    cuda::copy(to_device, from_device, bytes);
  } else if (emulated::is_recording()) {
    emulated::record([=] { copy(to_device, from_device, bytes); });
  } else {
    copy_on_host(to_device, from_device, bytes);
  }
}

void zero(void* on_device, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (kKind == Kind::cuda) {
    cuda::zero(on_device, bytes);
  } else if constexpr (kKind == Kind::emulated) {
    if (emulated::is_recording()) return emulated::record([=] { zero(on_device, bytes); });
    const Access access;
    std::memset(on_device, 0, bytes);
  } else {
    Kokkos::deep_copy(Execution(), bytes_at(on_device, bytes), char{0});
  }
}

}  // namespace echofield::device
