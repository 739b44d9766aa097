#pragma once

/// Kernels in which a team of threads takes one item through many steps. For files that include
/// Kokkos.

#include "sim/core/kokkos.hpp"
#include "sim/core/pack.hpp"

namespace echofield {

/// All its threads run the same kernel. Outside `each` and `single` they may only read, and must
/// all take the same branches. On a CPU, one thread stands for the whole team.
class Team {
 public:
  ECHOFIELD_KERNEL Team(int number, int width) : number_(number), width_(width) {}

  ECHOFIELD_KERNEL int number() const { return number_; }
  ECHOFIELD_KERNEL int width() const { return kGpuLayout ? width_ : 1; }

  /// Runs `step(item)` for all items, on thread `item % width()`. It starts once every thread has
  /// come here, and returns once all are done.
  template <class Step>
#ifdef KOKKOS_ENABLE_CUDA
  ECHOFIELD_KERNEL void each(int count, const Step& step) const {
#ifdef __CUDA_ARCH__
    __syncthreads();
#pragma unroll 1
    for (int item = threadIdx.x; item < count; item += blockDim.x) step(item);
    __syncthreads();
#endif
  }
#else
  // Out of line, so that a profile names each step. The emulated GPU shuffles the items.
  __attribute__((noinline)) void each(int count, const Step step) const {
    constexpr std::int64_t kPrime = 2'147'483'647;
    for (int i = 0; i < count; ++i)
      step(kGpuLayout ? static_cast<int>((i + width_) * kPrime % count) : i);
  }
#endif

  template <class Step>
  ECHOFIELD_KERNEL void single(const Step& step) const {
    each(1, [&](int /*item*/) { step(); });
  }

  /// Adds to what only this team writes, and returns the value before.
  template <class T>
  static ECHOFIELD_KERNEL T add(T& total, T amount) {
    if constexpr (device::kKind == device::Kind::cuda) return atomic_add(total, amount);
    total += amount;
    return total - amount;
  }

 private:
  int number_, width_;
};

#ifdef KOKKOS_ENABLE_CUDA
/// Kokkos's own teams would bring a lock on scratch memory, and shared memory, that none here uses.
template <class Kernel>
__global__ void __launch_bounds__(kWidestTeam, 2) in_teams(const __grid_constant__ Kernel kernel) {
  kernel(Team(blockIdx.x, blockDim.x));
}
#else
template <class Kernel>
struct InTeams {
  Kernel kernel;
  int width;
  void operator()(std::int64_t number) const { kernel(Team(static_cast<int>(number), width)); }
};
#endif

/// Runs `kernel(team)` for each of `teams`, which start in order as others end.
template <class Kernel>
void launch_teams(const char* label, int teams, int width, const Kernel& kernel) {
#ifdef KOKKOS_ENABLE_CUDA
  const Kokkos::Cuda space;
  device::cuda::check(cudaSetDevice(space.cuda_device()), "choose the GPU");
  const device::events::Launch event(label);
  checked_launch(label, [&] { in_teams<<<teams, width, 0, space.cuda_stream()>>>(kernel); });
#else
  launch(label, teams, InTeams<Kernel>{kernel, width});
#endif
}

}  // namespace echofield
