#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <span>
#include <vector>

#include "learn/tensor/incoming.hpp"
#include "learn/train/trainer.hpp"
#include "sim/core/helpers.hpp"

namespace echofield::learn {

/// Brings a task's batches to the device. Helpers fill and send the next while a step runs.
class Feed {
 public:
  /// A sample's equal part of each tensor, zeroed.
  using Parts = std::span<const std::span<float>>;
  struct Batch {
    std::vector<Shape> shapes;  ///< of the tensors
    /// Runs on any thread, and must not use the device.
    std::function<void(int sample, Parts parts)> fill;
  };
  /// Runs on the thread that trains, when no earlier batch is being filled. It may use the device.
  using Plan = std::function<Batch(std::int64_t step, Slots slots)>;

  Feed(std::vector<Tensor*> tensors, Helpers& helpers, Plan plan)
      : tensors_(std::move(tensors)),
        incoming_(tensors_.size()),
        helpers_(helpers),
        plan_(std::move(plan)) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { drop(); }

  /// Puts that batch into the tensors.
  void load(std::int64_t step, Slots slots);
  /// Has the helpers, if there are any, begin the batch that will be loaded next.
  void look_ahead(std::int64_t step, Slots slots);
  /// Forgets that batch, once nobody is filling it.
  void drop();

 private:
  void begin(std::int64_t step, Slots slots);

  std::vector<Tensor*> tensors_;
  std::vector<Incoming> incoming_;
  Helpers& helpers_;
  Plan plan_;
  std::int64_t step_ = 0;
  Slots slots_;
  std::future<void> sent_;
};

}  // namespace echofield::learn
