#pragma once

#include "sim/core/device.hpp"
#include "sim/trace/batch.hpp"

namespace echofield::sim {

/// What, besides a trace's own receivers and rays, decides how much memory it needs.
struct WorkspaceShape {
  bool keeps_directions;
  int image_order;
  int paths_per_slot;
  int team_width;
};

/// The device memory of one trace, which passes to another when that is finished.
class Workspace {
 public:
  /// About what `lend_to` allocates.
  static std::size_t bytes(const UnitView& view, const WorkspaceShape& shape);
  /// Grows as needed, and sets the view's pointers.
  void lend_to(UnitView& view, std::span<const Route> routes, const WorkspaceShape& shape);

 private:
  DeviceArray<Route> routes_{"sim::routes"};
  DeviceArray<ImageNode> nodes_{"sim::image_nodes"};
  DeviceArray<Path> paths_{"sim::paths"};
  DeviceArray<std::int32_t> path_counts_{"sim::path_counts"};
  DeviceArray<BandCounts> counts_{"sim::counts"};
  DeviceArray<PairCounts> cell_counts_{"sim::cell_counts"};
  DeviceArray<Bands> sums_{"sim::sums"};
  DeviceArray<BandPairs> cell_sums_{"sim::cell_sums"};
  DeviceArray<float> origins_m_{"sim::origins"};
  DeviceArray<Ray> rays_{"sim::rays"};
  DeviceArray<float> lists_{"sim::ray_lists"};
  DeviceArray<std::int32_t> importances_{"sim::importances"};
  DeviceArray<std::int64_t> importance_before_{"sim::importance_before"};
  DeviceArray<Progress> progress_{"sim::progress"};
  DeviceArray<ProbeReceiver> probes_{"sim::probes"};
  DeviceArray<ThreadScratch> scratch_{"sim::measuring"};
  DeviceArray<Parameters> parameters_{"sim::parameters"};
};

}  // namespace echofield::sim
