#include "sim/core/emulated_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "sim/core/portable.hpp"

// Null unless the address sanitizer is linked, which may be for the kernels alone.
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t bytes);
}

namespace echofield::device::emulated {
namespace {

constexpr std::size_t kBytes = std::size_t{4} << 30;
constexpr std::size_t kAlignment = 256;  // as cudaMalloc's

/// The sanitizer then sees a kernel go past an array, or use a freed one.
void allow_only(void* address, std::size_t bytes, std::size_t of_bytes) {
  if (__asan_poison_memory_region == nullptr) return;
  __asan_poison_memory_region(address, of_bytes);
  __asan_unpoison_memory_region(address, bytes);
}

struct Arena {
  std::mutex mutex;
  char* base = static_cast<char*>(
      mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<std::size_t, std::size_t> sizes;  ///< by offset
  int openings = 0;

  Arena() {
    if (base == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    madvise(base, kBytes, MADV_HUGEPAGE);  // so that there are few pages to protect
  }
  void protect(int access) const {
    if (mprotect(base, kBytes, access) != 0)
      throw std::system_error(errno, std::generic_category(), "mprotect");
  }
};

/// Never destroyed, since arrays may be released at exit.
Arena& arena() {
  static auto* const instance = new Arena;
  return *instance;
}

}  // namespace

void* allocate(std::size_t bytes) {
  const std::scoped_lock lock(arena().mutex);
  const std::size_t size = (divide_up(bytes, kAlignment) + 1) * kAlignment;
  std::size_t gap = 0;
  for (const auto& [offset, taken] : arena().sizes) {
    if (offset - gap >= size) break;
    gap = offset + taken;
  }
  if (gap + size > kBytes) throw std::bad_alloc();
  arena().sizes[gap] = size;
  allow_only(arena().base + gap, bytes, size);
  return arena().base + gap;
}

void release(void* address) {
  const std::scoped_lock lock(arena().mutex);
  const auto array = arena().sizes.find(static_cast<char*>(address) - arena().base);
  allow_only(address, 0, array->second);
  // Each launch changes the protection of every page that is in memory.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::size_t bytes = array->second;
      std::align(kHugePage, kHugePage, address, bytes) != nullptr)
    madvise(address, bytes / kHugePage * kHugePage, MADV_DONTNEED);
  arena().sizes.erase(array);
}

std::size_t free_bytes() {
  const std::scoped_lock lock(arena().mutex);
  std::size_t left = kBytes;
  for (const auto& [offset, taken] : arena().sizes) left -= taken;
  return left;
}

void open() {
  const std::scoped_lock lock(arena().mutex);
  if (arena().openings++ == 0) arena().protect(PROT_READ | PROT_WRITE);
}

void close() {
  const std::scoped_lock lock(arena().mutex);
  if (--arena().openings == 0) arena().protect(PROT_NONE);
}

void refuse_host_pointers(const char* label, const void* kernel, std::size_t bytes) {
  // Where Linux puts heaps and stacks; counts and pairs of floats lie below or above.
  constexpr std::uintptr_t kLowest = std::uintptr_t{1} << 46, kEnd = std::uintptr_t{1} << 48;
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t at = 0; at + sizeof(char*) <= bytes; at += sizeof(char*)) {
    char* pointer = nullptr;
    std::memcpy(&pointer, static_cast<const char*>(kernel) + at, sizeof(pointer));
    const auto word = reinterpret_cast<std::uintptr_t>(pointer);
    if (word < kLowest || word >= kEnd ||
        word - reinterpret_cast<std::uintptr_t>(arena().base) < kBytes)
      continue;
    unsigned char resident = 0;
    if (mincore(pointer - word % page, 1, &resident) != 0) continue;
    // The sanitizer reserves terabytes, at which a pair of counts may seem to point.
    if (__asan_poison_memory_region != nullptr && (resident & 1) == 0) continue;
    throw std::logic_error(
        fmt::format("the kernel {} was given a host pointer at byte {}", label, at));
  }
}

}  // namespace echofield::device::emulated
