#pragma once

#include <cstddef>
#include <string>

/// The calls of the CUDA runtime behind device.hpp, in the kernels' stream. Only a CUDA build
/// defines them. Each throws if CUDA reports an error, and Kokkos must have started.
namespace echofield::device::cuda {

/// Smaller arrays come from a pool in the stream's order, so the host does not wait for them.
inline constexpr std::size_t kMostPooledBytes = std::size_t{64} << 20;

/// Takes a cudaError_t. `action` completes "CUDA could not ...".
void check(int status, const char* action);
/// Follows each launch. The label must outlive the next launch.
void check_launch(const char* label);
[[noreturn]] void fail_launch(const char* label, const std::string& cause);

std::size_t free_bytes();
void* allocate(const char* label, std::size_t bytes);
void release(void* address, std::size_t bytes) noexcept;
/// Eight bytes of device memory, for the result of a reduction.
void* result();

void wait();
void upload(void* to_device, const void* from_host, std::size_t bytes);
void download(void* to_host, const void* from_device, std::size_t bytes);
void copy(void* to_device, const void* from_device, std::size_t bytes);
void zero(void* on_device, std::size_t bytes);

}  // namespace echofield::device::cuda
