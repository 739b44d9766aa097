#include "sim/trace/workspace.hpp"

#include "sim/trace/image_sources.hpp"

namespace echofield::sim {
namespace {

/// A GPU's workspaces serve many scenes, and should seldom have to grow.
std::size_t slots_of(const UnitView& view) {
  constexpr int kStep = kGpuLayout ? 128 : kGroup;
  const int step = view.receivers.all_slots() > kStep ? kStep : kGroup;
  return divide_up(view.receivers.all_slots(), step) * step;
}

std::size_t nodes_of(const UnitView& view, const WorkspaceShape& shape) {
  return view.room.is_shoebox ? 0 : 1 + kPilotRays * shape.image_order;
}

template <class T>
T* at_least(DeviceArray<T>& array, std::size_t size) {
  array.resize(size);
  return size == 0 ? nullptr : array.data();
}

}  // namespace

std::size_t Workspace::bytes(const UnitView& view, const WorkspaceShape& shape) {
  const std::size_t cells = shape.keeps_directions ? kMaxSpans * kCells : 0;
  const std::size_t each_slot = kMaxBins * (sizeof(BandCounts) + sizeof(Bands)) +
                                cells * (sizeof(PairCounts) + sizeof(BandPairs)) +
                                shape.paths_per_slot * sizeof(Path);
  const std::size_t each_ray = 2 * sizeof(Ray) + 3 * RayPack::kFields * sizeof(float);
  return slots_of(view) * each_slot + view.budget.emitted * each_ray +
         nodes_of(view, shape) * sizeof(ImageNode) + shape.team_width * sizeof(ThreadScratch);
}

void Workspace::lend_to(UnitView& view, std::span<const Route> routes,
                        const WorkspaceShape& shape) {
  const std::size_t slots = slots_of(view);
  const std::size_t cells = shape.keeps_directions ? slots * kMaxSpans * kCells : 0;
  const int stride = RayList::stride_for(view.budget.emitted);
  const auto rays = static_cast<std::size_t>(stride);
  view.routes = routes_.to_device(routes);
  view.route_count = static_cast<int>(routes.size());
  view.images = {at_least(nodes_, nodes_of(view, shape)), shape.image_order, shape.paths_per_slot,
                 at_least(paths_, slots * shape.paths_per_slot), at_least(path_counts_, slots)};
  view.tally = {at_least(counts_, slots * kMaxBins), at_least(cell_counts_, cells),
                at_least(sums_, slots * kMaxBins), at_least(cell_sums_, cells),
                at_least(origins_m_, slots)};
  view.population = {at_least(rays_, 2 * rays), at_least(lists_, 3 * rays * RayPack::kFields),
                     at_least(importances_, rays),
                     at_least(importance_before_, shape.team_width + 1), stride};
  view.progress = at_least(progress_, 1);
  view.probes = at_least(probes_, kProbes);
  view.scratch = at_least(scratch_, min<std::size_t>(shape.team_width, slots));
  view.parameters = at_least(parameters_, slots);
}

}  // namespace echofield::sim
