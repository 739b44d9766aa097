#pragma once

#include <map>
#include <vector>

#include "learn/heatmap/example.hpp"
#include "learn/heatmap/schedule.hpp"
#include "learn/heatmap/unet.hpp"

namespace echofield::learn {

/// Teaches a U-Net heatmaps by their masked mean absolute error. Each sample is mirrored, turned
/// and shifted at random; half have one reference, and the rest two to kMaxReferences.
class HeatmapTask final : public Task {
 public:
  HeatmapTask(UNet& unet, const Schedule& schedule) : unet_(unet), schedule_(schedule) {}

  /// Takes a usable example under its number in the schedule. A slot whose example was never added
  /// stays empty for that step.
  void add(std::size_t number, Example example);

  void load(std::int64_t step, Slots slots) override;
  double loss(const Tensor& output, Tensor& output_gradient) override;

 private:
  struct Lesson {
    Example example;                     ///< its truth normalised, and grown towards the walls
    std::vector<std::uint8_t> is_grown;  ///< by pixel
  };

  void fill(const Lesson& lesson, ImageSize image, Random random, std::size_t sample);

  UNet& unet_;
  const Schedule& schedule_;
  std::map<std::size_t, Lesson> lessons_;
  std::vector<float> pixels_, scenes_, targets_, weights_;
  Tensor device_targets_, device_weights_, scratch_;
};

}  // namespace echofield::learn
