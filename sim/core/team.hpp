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
#ifdef KOKKOS_ENABLE_CUDA
  using Policy = Kokkos::TeamPolicy<Kokkos::LaunchBounds<kWidestTeam, 2>>;
  ECHOFIELD_KERNEL explicit Team(const Policy::member_type& member) : member_(member) {}

  ECHOFIELD_KERNEL int number() const { return member_.league_rank(); }
  ECHOFIELD_KERNEL int width() const { return member_.team_size(); }

  template <class Step>
  ECHOFIELD_KERNEL void each(int count, const Step& step) const {
    member_.team_barrier();
    for (int item = member_.team_rank(); item < count; item += width()) step(item);
    member_.team_barrier();
  }
#else
  Team(int number, int width) : number_(number), width_(width) {}

  int number() const { return number_; }
  int width() const { return kGpuLayout ? width_ : 1; }

  /// Runs `step(item)` for all items, on thread `item % width()`. It starts once every thread has
  /// come here, and returns once all are done. Out of line, so that a profile names each step.
  template <class Step>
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
#ifdef KOKKOS_ENABLE_CUDA
  const Policy::member_type& member_;
#else
  int number_, width_;
#endif
};

template <class Kernel>
struct InTeams {
  Kernel kernel;
#ifdef KOKKOS_ENABLE_CUDA
  ECHOFIELD_KERNEL void operator()(const Team::Policy::member_type& member) const {
    kernel(Team(member));
  }
#else
  int width;
  void operator()(std::int64_t number) const { kernel(Team(static_cast<int>(number), width)); }
#endif
};

/// Runs `kernel(team)` for each of `teams`, which start in order as others end.
template <class Kernel>
void launch_teams(const char* label, int teams, int width, const Kernel& kernel) {
#ifdef KOKKOS_ENABLE_CUDA
  checked_launch(label, [&] {
    Kokkos::parallel_for(label, without_waiting(Team::Policy(teams, width)), InTeams<Kernel>{kernel});
  });
#else
  launch(label, teams, InTeams<Kernel>{kernel, width});
#endif
}

}  // namespace echofield
