#include <atomic>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/core/kokkos.hpp"
#include "sim/core/recording.hpp"

namespace echofield::device {
namespace {

std::atomic<std::uint64_t> release_count = 0;
thread_local std::vector<std::function<void()>>* recorded_launches = nullptr;

}  // namespace

#ifdef KOKKOS_ENABLE_CUDA

struct Recording::State {
  cudaStream_t stream = static_cast<cudaStream_t>(device::stream());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;

  ~State() {
    if (executable != nullptr) cudaGraphExecDestroy(executable);
    if (graph != nullptr) cudaGraphDestroy(graph);
  }

  void capture(const std::function<void()>& work) {
    constexpr const char* kAction = "capture a graph";
    // Other threads go on copying batches in streams of their own, which the global mode forbids.
    cuda::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), kAction);
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream, &graph);
      cudaGetLastError();
      throw;
    }
    cuda::check(cudaStreamEndCapture(stream, &graph), kAction);
    cuda::check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "make a graph ready to run");
  }

  void replay() const { cuda::check(cudaGraphLaunch(executable, stream), "launch a graph"); }
};

#else

struct Recording::State {
  std::vector<std::function<void()>> launches;

  void capture(const std::function<void()>& work) {
    recorded_launches = &launches;
    try {
      work();
    } catch (...) {
      recorded_launches = nullptr;
      throw;
    }
    recorded_launches = nullptr;
  }

  void replay() const {
    for (const auto& launch : launches) launch();
  }
};

#endif

bool Recording::is_possible() {
  return kEmulated || (kKind == Kind::cuda && !Kokkos::Tools::profileLibraryLoaded());
}

Recording::Recording(const std::function<void()>& work) : state_(std::make_unique<State>()) {
  if (!is_possible()) throw std::logic_error("this device cannot record launches");
  const std::uint64_t before = releases();
  state_->capture(work);
  if (releases() != before) throw std::logic_error("cannot free memory in a recording");
}

Recording::~Recording() = default;

void Recording::replay() const { state_->replay(); }

std::uint64_t releases() { return release_count; }

void count_release() { ++release_count; }

void stand_in(const char* label, const std::function<void()>& work) {
  if constexpr (kEmulated) {
    if (emulated::is_recording()) return emulated::record([=] { stand_in(label, work); });
    const Access access;
    const events::Launch event(label);
    work();
  } else {
    work();
  }
}

bool emulated::is_recording() { return recorded_launches != nullptr; }

void emulated::record(std::function<void()> launch) {
  recorded_launches->push_back(std::move(launch));
}

void emulated::refuse_in_recording(const char* action) {
  if (is_recording()) throw std::logic_error(std::string("cannot ") + action + " in a recording");
}

}  // namespace echofield::device
