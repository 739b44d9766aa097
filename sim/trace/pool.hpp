#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "sim/trace/encoder.hpp"
#include "sim/trace/image_sources.hpp"
#include "sim/trace/rays.hpp"
#include "sim/trace/workspace.hpp"

namespace echofield::sim {

/// How many traces a device takes at once.
struct Capacity {
  int team_width;
  int teams;  ///< that run at the same time
  int batch;  ///< traces that are added together

  static Capacity of_device();
};

/// The traces that a device is working on. Some take forty times as long as others, so each leaves
/// when it is finished, and new ones are added while the rest go on.
class TracePool {
 public:
  struct Finished {
    Outcome outcome;
    std::shared_ptr<Encoded> encoded;  ///< of all that finished together
    std::int64_t first_row;            ///< in that
  };
  struct Trace {
    UnitView view;
    std::vector<Route> routes;
    /// It owns what the view points to.
    std::function<void(Finished)> done;
  };

  TracePool(const Settings& settings, bool keeps_directions, std::size_t memory_bytes);

  /// May wait for room, and tell earlier traces that they are done.
  void add(Trace trace);
  /// Returns when every trace has been told.
  void finish();

 private:
  struct Live {
    Trace trace;
    Workspace workspace;
    std::size_t bytes;
  };

  void turn_over(bool more_to_come);
  void retire();
  void admit();
  Batch upload(std::span<const Live> traces);

  Capacity capacity_;
  std::size_t memory_bytes_;
  WorkspaceShape shape_;
  Batch medium_;  ///< without units
  ImageSources images_;
  RayTracing rays_;
  Encoder encoder_;
  std::deque<Trace> waiting_;
  std::vector<Live> live_;  ///< oldest first
  std::vector<Live> spare_;
  std::size_t held_bytes_ = 0;  ///< by both
  DeviceArray<UnitView> views_{"sim::units"};
};

}  // namespace echofield::sim
