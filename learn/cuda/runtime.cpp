#include "learn/cuda/runtime.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <stdexcept>

namespace echofield::learn::cuda {
namespace {

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "make an event");
  return event;
}

/// A wait is for the event as last recorded, so the event may be recorded again at once.
void order(cudaStream_t earlier, cudaEvent_t event, cudaStream_t later) {
  check(cudaEventRecord(event, earlier), "record an event");
  check(cudaStreamWaitEvent(later, event, 0), "make a stream wait");
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(
      fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

int current_gpu() {
  kernel_stream();
  int gpu = 0;
  check(cudaGetDevice(&gpu), "find a GPU");
  return gpu;
}

void require_aligned(const void* pointer) {
  if (reinterpret_cast<std::uintptr_t>(pointer) % kAlignment == 0) return;
  throw std::logic_error("a back end was given a pointer that is not aligned");
}

SideStream::SideStream() {
  check(cudaSetDevice(current_gpu()), "select the GPU");
  // At the highest priority, its short work starts as soon as any block of a kernel ends.
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "list the streams' priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest), "make a stream");
  stream_.reset(stream);
  followed_.reset(new_event());
  led_.reset(new_event());
}

void SideStream::follow_kernels() { order(kernel_stream(), followed_.get(), get()); }

void SideStream::lead_kernels() { order(get(), led_.get(), kernel_stream()); }

void Uploader::begin(std::size_t count) {
  if (count > capacity_) {
    count_ = capacity_ = 0;
    pinned_.reset();
    void* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(float)), "pin memory for a batch");
    pinned_.reset(memory);
    capacity_ = count;
  }
  count_ = count;
  // Kernels may still read the destination, or be zeroing it if it is new.
  stream_.follow_kernels();
}

void Uploader::send(float* to_device) {
  check(cudaSetDevice(gpu_), "select the GPU");  // each thread has its own current one
  check(cudaMemcpyAsync(to_device, pinned_.get(), count_ * sizeof(float), cudaMemcpyHostToDevice,
                        stream_.get()),
        "start to copy a batch");
  check(cudaStreamSynchronize(stream_.get()), "copy a batch");
}

void* Workspace::reserve(std::size_t bytes) {
  constexpr std::size_t kBoundary = 256;
  memory_.resize(bytes + kBoundary);
  void* start = memory_.data();
  std::size_t space = memory_.size();
  return std::align(kBoundary, bytes, start, space);
}

}  // namespace echofield::learn::cuda
