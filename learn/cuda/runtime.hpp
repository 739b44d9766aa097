#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "sim/core/device.hpp"

/// Host code for NVIDIA's libraries. docs/kernels.md lists the facts that it relies on.
namespace echofield::learn::cuda {

/// Owns a C handle. A failure to release one can only follow an error that was already thrown.
template <auto release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    release(handle);
  }
};
template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

/// Throws unless `status` is success. `action` completes "CUDA could not ...".
void check(cudaError_t status, const char* action);

/// Starts Kokkos, which makes this rank's GPU the current one.
inline cudaStream_t kernel_stream() { return static_cast<cudaStream_t>(device::stream()); }
int current_gpu();

/// What Backend promises of its pointers, and so what the libraries are told.
inline constexpr int kAlignment = 16;
void require_aligned(const void* pointer);

/// A stream beside that of the kernels. Neither waits for the other unless told to.
class SideStream {
 public:
  SideStream();

  cudaStream_t get() const { return stream_.get(); }
  /// Its later work waits for the kernels launched so far.
  void follow_kernels();
  /// Later kernels wait for its work so far.
  void lead_kernels();

 private:
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cudaEvent_t, cudaEventDestroy> followed_, led_;
};

/// Pinned memory and a stream, behind Incoming.
class Uploader {
 public:
  void begin(std::size_t count);
  std::span<float> values() { return {static_cast<float*>(pinned_.get()), count_}; }
  void send(float* to_device);

 private:
  int gpu_ = current_gpu();
  SideStream stream_;
  Owned<void*, cudaFreeHost> pinned_;
  std::size_t count_ = 0;
  std::size_t capacity_ = 0;
};

/// Scratch memory for calls on the kernels' stream, which may all share it.
class Workspace {
 public:
  /// Aligned to 256 bytes, which Kokkos's allocations are not.
  void* reserve(std::size_t bytes);

 private:
  DeviceArray<char> memory_{"learn::workspace"};
};

}  // namespace echofield::learn::cuda
