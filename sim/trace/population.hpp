#pragma once

#include "sim/core/device.hpp"
#include "sim/trace/tally.hpp"

namespace echofield::sim {

/// The rays of a batch. Between epochs it splits them where they are scarce and thins them where
/// they are plenty, so that a quiet, far room is known as well as the source's own.
class Population {
 public:
  explicit Population(Horizon horizon) : horizon_(horizon) {}

  /// About what `start` allocates.
  static std::size_t bytes(const Batch& batch) {
    return batch.unit_count *
           (batch.most_emitted * (2 * sizeof(Ray) + sizeof(std::int64_t)) + sizeof(Progress));
  }
  void start(const Batch& batch);
  /// Starts a round in each unit that is not finished. Returns the largest population.
  int emit(const Batch& batch);
  /// Ends an epoch and starts the next. Returns the largest population: 0 once the round is over.
  int renew(const Batch& batch, const TallyView& tally, int population);

  Ray* rays() { return rays_.data(); }
  DeviceArray<Progress>& progress() { return progress_; }

 private:
  Horizon horizon_;
  DeviceArray<Ray> rays_{"sim::rays"};
  DeviceArray<Ray> children_{"sim::rays"};
  DeviceArray<std::int64_t> importance_before_{"sim::importance_before"};
  DeviceArray<Progress> progress_{"sim::progress"};
};

}  // namespace echofield::sim
