#include <sys/mman.h>

#include <cstdlib>

#include "sim/core/device.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::device {
namespace {

using Space = Kokkos::DefaultExecutionSpace::memory_space;
using DeviceBytes = Kokkos::View<char*, Space, Kokkos::MemoryUnmanaged>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

void start() {
  if (Kokkos::is_initialized()) return;
  Kokkos::initialize();
  std::atexit([] { Kokkos::finalize(); });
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

}  // namespace

bool is_host_memory() { return std::is_same_v<Space, Kokkos::HostSpace>; }

int concurrency() {
  start();
  return Kokkos::DefaultExecutionSpace().concurrency();
}

std::shared_ptr<void> allocate(const char* label, std::size_t bytes) {
  start();
  std::shared_ptr<void> memory(Kokkos::kokkos_malloc<Space>(label, bytes),
                               [](void* address) { Kokkos::kokkos_free<Space>(address); });
  if (is_host_memory()) prefer_huge_pages(memory.get(), bytes);
  zero(memory.get(), bytes);
  return memory;
}

void upload(void* to_device, const void* from_host, std::size_t bytes) {
  if (bytes == 0) return;
  Kokkos::deep_copy(bytes_at<DeviceBytes>(to_device, bytes), bytes_at<HostBytes>(from_host, bytes));
}

void download(void* to_host, const void* from_device, std::size_t bytes) {
  if (bytes == 0) return;
  Kokkos::deep_copy(bytes_at<HostBytes>(to_host, bytes), bytes_at<DeviceBytes>(from_device, bytes));
}

void copy(void* to_device, const void* from_device, std::size_t bytes) {
  if (bytes == 0) return;
  Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), bytes_at<DeviceBytes>(to_device, bytes),
                    bytes_at<DeviceBytes>(from_device, bytes));
}

void zero(void* on_device, std::size_t bytes) {
  if (bytes == 0) return;
  Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), bytes_at<DeviceBytes>(on_device, bytes),
                    char{0});
}

}  // namespace echofield::device
