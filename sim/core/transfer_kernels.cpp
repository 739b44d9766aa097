#include <atomic>
#include <utility>
#include <vector>

#include "sim/core/device.hpp"
#include "sim/core/device_cuda.hpp"
#include "sim/core/device_events.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::device {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

void check(cudaError_t status) { cuda::check(status, "copy results from the GPU"); }

}  // namespace

struct Transfer::State {
  int gpu = -1;
  cudaStream_t stream = nullptr;
  cudaEvent_t computed = nullptr;
  void* pinned = nullptr;
  std::size_t capacity = 0;
  std::atomic<bool> pending = false;

  ~State() {
    if (stream == nullptr) return;
    cudaSetDevice(gpu);
    cudaStreamSynchronize(stream);
    cudaFreeHost(pinned);
    cudaEventDestroy(computed);
    cudaStreamDestroy(stream);
  }
};

void Transfer::start(const void* from_device, std::size_t bytes) {
  if (bytes == 0) return;
  State& state = *state_;
  state.gpu = Kokkos::Cuda().cuda_device();
  check(cudaSetDevice(state.gpu));
  if (state.stream == nullptr) {
    check(cudaStreamCreateWithFlags(&state.stream, cudaStreamNonBlocking));
    check(cudaEventCreateWithFlags(&state.computed, cudaEventDisableTiming));
  }
  if (bytes > state.capacity) {
    state.capacity = 0;
    check(cudaFreeHost(std::exchange(state.pinned, nullptr)));
    check(cudaMallocHost(&state.pinned, bytes + bytes / 4));
    state.capacity = bytes + bytes / 4;
  }
  check(cudaEventRecord(state.computed, Kokkos::Cuda().cuda_stream()));
  check(cudaStreamWaitEvent(state.stream, state.computed, 0));
  check(cudaMemcpyAsync(state.pinned, from_device, bytes, cudaMemcpyDeviceToHost, state.stream));
  state.pending = true;
}

const void* Transfer::wait() {
  if (state_->stream == nullptr) return nullptr;
  if (state_->pending.exchange(false)) events::transfer_wait();
  check(cudaSetDevice(state_->gpu));  // each thread has its own current GPU
  check(cudaStreamSynchronize(state_->stream));
  return state_->pinned;
}

#else

struct Transfer::State {
  const char* from = nullptr;
  std::size_t bytes = 0;
  std::vector<char> copy;
};

void Transfer::start(const void* from_device, std::size_t bytes) {
  state_->from = static_cast<const char*>(from_device);
  state_->bytes = bytes;
}

const void* Transfer::wait() {
  if constexpr (kKind == Kind::cpu) return state_->from;
  // The emulated GPU copies as late as a real one might.
  if (const char* from = std::exchange(state_->from, nullptr)) {
    events::transfer_wait();
    const Access access;
    state_->copy.assign(from, from + state_->bytes);
  }
  return state_->copy.data();
}

#endif

Transfer::Transfer() : state_(std::make_unique<State>()) {}
Transfer::~Transfer() = default;

}  // namespace echofield::device
