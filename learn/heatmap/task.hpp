#pragma once

#include <future>
#include <map>
#include <vector>

#include "learn/heatmap/example.hpp"
#include "learn/heatmap/schedule.hpp"
#include "learn/heatmap/unet.hpp"
#include "learn/tensor/incoming.hpp"

namespace echofield::learn {

/// What HeatmapTask minimises, over the pixels that `truth` defines.
double heatmap_loss(const Heatmap& estimate, const Heatmap& truth);

/// Teaches a U-Net heatmaps by their masked mean absolute error. Each sample is mirrored, turned
/// and shifted at random; half have one reference, and the rest two to kMaxReferences.
class HeatmapTask final : public Task {
 public:
  /// With `helpers`, that many threads prepare the next step's batch while this one runs.
  HeatmapTask(UNet& unet, const Schedule& schedule, int helpers = 0)
      : unet_(unet), schedule_(schedule), helpers_(helpers) {}

  /// Takes a usable example under its number in the schedule. A slot whose example was never added
  /// stays empty for that step.
  void add(std::size_t number, Example example);

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  struct Lesson {
    Example example;                     ///< its truth normalised, and grown towards the walls
    std::vector<std::uint8_t> is_grown;  ///< by pixel
  };

  struct Order {
    std::int64_t step = 0;
    Slots slots;
    bool operator==(const Order&) const = default;
  };

  void fill(Order order, int sample);
  void prepare(Order order);

  UNet& unet_;
  const Schedule& schedule_;
  int helpers_;
  std::map<std::size_t, Lesson> lessons_;
  Incoming pixels_, scenes_, targets_, weights_;
  Tensor device_targets_, device_weights_, scratch_;
  Order ordered_;
  std::future<void> prepared_;  ///< last, since its destructor waits for threads that use the rest
};

}  // namespace echofield::learn
