#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "sim/core/device.hpp"
#include "sim/core/emulated_memory.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::device {
namespace {

using Execution = Kokkos::DefaultExecutionSpace;
using Space = Execution::memory_space;
using DeviceBytes = Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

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

/// Tallies are written at random, and would miss the translation cache. It is only a hint.
void prefer_huge_pages(void* address, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, address, bytes) != nullptr)
    madvise(address, bytes, MADV_HUGEPAGE);
}

template <class Bytes>
Bytes bytes_at(const void* address, std::size_t bytes) {
  return Bytes(static_cast<char*>(const_cast<void*>(address)), bytes);
}

/// In the kernels' own stream. Without one, Kokkos would wait for every other stream too.
template <class To, class From>
void copy_in_order(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Access access;
  Kokkos::deep_copy(Execution(), bytes_at<To>(to, bytes), bytes_at<From>(from, bytes));
}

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
  std::size_t free =
      kKind == Kind::emulated ? emulated::free_bytes() : std::numeric_limits<std::size_t>::max();
#ifdef KOKKOS_ENABLE_CUDA
  std::size_t total = 0;
  if (const cudaError_t status = cudaMemGetInfo(&free, &total); status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
#endif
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
  start();
  Execution().fence();
}

Access::Access() {
  if constexpr (kKind == Kind::emulated) emulated::open();
}
Access::~Access() {
  if constexpr (kKind == Kind::emulated) emulated::close();
}

std::shared_ptr<void> allocate(const char* label, std::size_t bytes) {
  start();
  std::shared_ptr<void> memory;
  if constexpr (kKind == Kind::emulated) {
    memory = {emulated::allocate(bytes), emulated::release};
  } else {
    memory = {Kokkos::kokkos_malloc<Space>(label, bytes),
              [](void* address) { Kokkos::kokkos_free<Space>(address); }};
  }
  if constexpr (kKind == Kind::cpu) prefer_huge_pages(memory.get(), bytes);
  zero(memory.get(), bytes);
  return memory;
}

// CUDA has read pageable memory by the time that a copy from it returns, so this need not wait.
void upload(void* to_device, const void* from_host, std::size_t bytes) {
  copy_in_order<DeviceBytes, HostBytes>(to_device, from_host, bytes);
}

void download(void* to_host, const void* from_device, std::size_t bytes) {
  copy_in_order<HostBytes, DeviceBytes>(to_host, from_device, bytes);
  wait();
}

void copy(void* to_device, const void* from_device, std::size_t bytes) {
  copy_in_order<DeviceBytes, DeviceBytes>(to_device, from_device, bytes);
}

void zero(void* on_device, std::size_t bytes) {
  if (bytes == 0) return;
  const Access access;
  Kokkos::deep_copy(Execution(), bytes_at<DeviceBytes>(on_device, bytes), char{0});
}

}  // namespace echofield::device
