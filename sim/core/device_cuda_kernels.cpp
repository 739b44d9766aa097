#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <string>

#include "sim/core/device_cuda.hpp"
#include "sim/core/device_events.hpp"
#include "sim/core/kokkos.hpp"
#include "sim/core/upload_ring.hpp"

#ifdef KOKKOS_ENABLE_CUDA

namespace echofield::device::cuda {
namespace {

std::atomic<const char*> last_kernel = nullptr;

/// Also makes the GPU current, since each thread has its own current one.
cudaStream_t kernel_stream() {
  const Kokkos::Cuda space;
  check(cudaSetDevice(space.cuda_device()), "select its GPU");
  return space.cuda_stream();
}

/// For work that a graph would not repeat as it was meant.
cudaStream_t uncaptured_stream(const char* action) {
  const cudaStream_t stream = kernel_stream();
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture), action);
  if (capture != cudaStreamCaptureStatusNone)
    throw std::logic_error(std::string("cannot ") + action + " while a CUDA graph is captured");
  return stream;
}

/// It keeps what it has once held. Null on a GPU that has no pools.
cudaMemPool_t small_pool() {
  static const cudaMemPool_t pool = [] {
    constexpr const char* kAction = "make a pool of memory";
    const int gpu = Kokkos::Cuda().cuda_device();
    int supported = 0;
    check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, gpu), kAction);
    cudaMemPool_t made = nullptr;
    if (supported == 0) return made;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu;
    check(cudaMemPoolCreate(&made, &properties), kAction);
    std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept), kAction);
    return made;
  }();
  return pool;
}

bool is_pooled(std::size_t bytes) { return bytes <= kMostPooledBytes && small_pool() != nullptr; }

/// Its memory and events last as long as the process.
class Uploads {
 public:
  Uploads() : ring_(*this, pin()) {
    for (cudaEvent_t& event : read_)
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), kAction);
  }

  void upload(void* to_device, const void* from_host, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    ring_.upload(to_device, from_host, bytes);
  }

  void copy(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_), kAction);
  }
  void mark(int part) const { check(cudaEventRecord(read_[part], stream_), kAction); }
  void await(int part) const {
    const cudaError_t status = cudaEventQuery(read_[part]);
    if (status != cudaErrorNotReady) return check(status, kAction);
    events::round_trip("upload");
    check(cudaEventSynchronize(read_[part]), kAction);
  }

  static constexpr const char* kAction = "copy to the GPU";

 private:
  static std::span<char> pin() {
    constexpr std::size_t kBytes = std::size_t{32} << 20;
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, kBytes), "pin memory for uploads");
    return {static_cast<char*>(pinned), kBytes};
  }

  cudaStream_t stream_ = kernel_stream();
  std::mutex mutex_;
  UploadRing<Uploads> ring_;
  std::array<cudaEvent_t, UploadRing<Uploads>::kParts> read_{};
};

/// A kernel's fault is reported by whichever call comes after it has happened.
std::string cause_of(cudaError_t status) {
  cudaGetLastError();  // or the next launch would be blamed for it too
  std::string cause = cudaGetErrorString(status);
  const char* const kernel = last_kernel;
  if (kernel == nullptr || status == cudaErrorMemoryAllocation) return cause;
  return cause + " (after the kernel " + kernel +
         "; with CUDA_LAUNCH_BLOCKING=1, a fault is reported at its own launch)";
}

}  // namespace

void check(int status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cause_of(static_cast<cudaError_t>(status)));
}

void check_launch(const char* label) {
  const cudaError_t status = cudaGetLastError();
  // An earlier query of a stream or an event may have left "not ready".
  if (status != cudaSuccess && status != cudaErrorNotReady) fail_launch(label, cause_of(status));
  last_kernel = label;
}

void fail_launch(const char* label, const std::string& cause) {
  throw std::runtime_error(std::string("CUDA could not run the kernel ") + label + ": " + cause);
}

std::size_t free_bytes() {
  kernel_stream();
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "measure the free memory");
  return free;
}

void* allocate(const char* label, std::size_t bytes) {
  const std::string action = "allocate " + std::to_string(bytes) + " bytes for " + label;
  const cudaStream_t stream = uncaptured_stream(action.c_str());
  void* address = nullptr;
  check(is_pooled(bytes) ? cudaMallocFromPoolAsync(&address, bytes, small_pool(), stream)
                         : cudaMalloc(&address, bytes),
        action.c_str());
  return address;
}

void release(void* address, std::size_t bytes) noexcept {
  const Kokkos::Cuda space;
  // An error stays with the thread, and the check of its next launch reports it.
  cudaSetDevice(space.cuda_device());
  if (is_pooled(bytes)) {
    cudaFreeAsync(address, space.cuda_stream());
  } else {
    cudaStreamSynchronize(space.cuda_stream());
    cudaFree(address);
  }
}

void* result() {
  static void* const address = allocate("a reduction", sizeof(std::int64_t));
  return address;
}

void wait() {
  constexpr const char* kAction = "finish its kernels";
  check(cudaStreamSynchronize(uncaptured_stream(kAction)), kAction);
}

void upload(void* to_device, const void* from_host, std::size_t bytes) {
  uncaptured_stream(Uploads::kAction);
  static Uploads uploads;
  uploads.upload(to_device, from_host, bytes);
}

void download(void* to_host, const void* from_device, std::size_t bytes) {
  constexpr const char* kAction = "copy from the GPU";
  const cudaStream_t stream = uncaptured_stream(kAction);
  check(cudaMemcpyAsync(to_host, from_device, bytes, cudaMemcpyDeviceToHost, stream), kAction);
  check(cudaStreamSynchronize(stream), kAction);
}

void copy(void* to_device, const void* from_device, std::size_t bytes) {
  check(cudaMemcpyAsync(to_device, from_device, bytes, cudaMemcpyDeviceToDevice, kernel_stream()),
        "copy within the GPU");
}

void zero(void* on_device, std::size_t bytes) {
  check(cudaMemsetAsync(on_device, 0, bytes, kernel_stream()), "clear an array");
}

}  // namespace echofield::device::cuda

#endif
