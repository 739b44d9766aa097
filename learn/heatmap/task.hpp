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

  /// Keeps a usable example under its number in the schedule, and returns about how many bytes that
  /// takes.
  std::size_t add(std::size_t number, Example example);
  /// Any other example comes from `make` each time that it is drawn. Without it, or if the example
  /// is not usable, its slot stays empty for that step.
  void stream_from(std::function<Example(std::size_t number)> make) { make_ = std::move(make); }

  void load(std::int64_t step, Slots slots) override;
  void loss(const Tensor& output, Tensor& output_gradient, float* share) override;

 private:
  struct TrainingExample {
    Example example;                     ///< its truth normalised, and grown towards the walls
    std::vector<std::uint8_t> is_grown;  ///< by pixel

    explicit TrainingExample(Example given);
  };

  struct BatchKey {
    std::int64_t step = 0;
    Slots slots;
    bool operator==(const BatchKey&) const = default;
  };

  std::shared_ptr<const TrainingExample> training_example(std::size_t number) const;
  void fill(BatchKey key, int sample);
  void prepare(BatchKey key);

  UNet& unet_;
  const Schedule& schedule_;
  int helpers_;
  std::map<std::size_t, std::shared_ptr<const TrainingExample>> examples_;
  std::function<Example(std::size_t)> make_;
  std::vector<std::shared_ptr<const TrainingExample>>
      drawn_;  ///< for the batch that is being prepared
  Incoming pixels_, scenes_, targets_, weights_;
  Tensor device_targets_, device_weights_, scratch_;
  BatchKey prepared_key_;
  std::future<void> prepared_;  ///< last, since its destructor waits for threads that use the rest
};

}  // namespace echofield::learn
