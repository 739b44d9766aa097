#include "sim/trace/budget.hpp"

#include <limits>

namespace echofield::sim {

RayBudget budget_of(const Room& room, const ReceiverSet& receivers, Vec3d emitter,
                    std::span<const Vec3d> points, const Solver& solver) {
  constexpr int kFewestZones = 4;
  // Wide spheres catch some ten times the rays.
  const bool wide = receivers.is_widened(), even = room.view().scatters_evenly;
  // Shared volumes give the same noise with fewer rays, and then the fewest rounds often do.
  const bool shared = !wide && receivers.view().late.count > 0;
  const int emitted_per_zone = even && shared ? 352 : 384;
  // Where bands scatter unequally, each late ray ends up carrying only one or two of them.
  const int least_per_zone = even ? emitted_per_zone / 8 : shared ? 100 : 144;
  // In the open, rays are short and few of them pass a receiver.
  const int zones = wide             ? divide_up(receivers.zone_count(), 3)
                    : room.is_open() ? kMaxZones
                                     : max(receivers.zone_count(), kFewestZones);
  // About a second's work, and as much again for every 32 receivers that share it. It ends the
  // trace of a hard duct, where each ray is reflected thousands of times.
  const std::int64_t most_segments = (room.view().is_sealed_shoebox ? 60'000'000 : 20'000'000) *
                                     (1 + std::ssize(points) / kFewReceivers);
  const float path_m = room.view().mean_free_path_m;
  float furthest_m = 0;
  for (const Vec3d& point : points)
    furthest_m = max(furthest_m, static_cast<float>(norm(point - emitter)));
  // Few receivers say little about the noise, so they get more rounds before they are believed.
  RayBudget budget{.emitted = zones * emitted_per_zone,
                   .least = zones * least_per_zone,
                   .early_m = furthest_m + (wide ? 2 : 4) * path_m,
                   .late_m = furthest_m + (wide ? 1 : 2) * path_m,
                   .least_rounds = points.size() < kFewReceivers ? 8 : 4,
                   .most_rounds = 256,
                   .most_segments = most_segments};
  // A GPU's team needs larger rounds to be kept busy.
  if constexpr (kGpuLayout) {
    budget.emitted *= 2;
    budget.least *= 3;
  }
  if (solver.rays) {
    const std::int64_t rounds = divide_up<std::int64_t>(*solver.rays, budget.emitted);
    budget.emitted = static_cast<int>(divide_up(*solver.rays, rounds));
    budget.least = min(budget.least, budget.emitted);
    budget.least_rounds = budget.most_rounds = static_cast<int>(rounds);
    budget.most_segments = std::numeric_limits<std::int64_t>::max();
  }
  return budget;
}

}  // namespace echofield::sim
