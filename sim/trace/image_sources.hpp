#pragma once

#include "sim/core/device.hpp"
#include "sim/trace/batch.hpp"

namespace echofield::sim {

/// Also the most nodes of one order, so the tree grows with the order and not exponentially.
inline constexpr int kPilotRays = 4096;

/// Counts a path, and keeps it if there is room. `to_image` is from the real receiver.
ECHOFIELD_KERNEL void add_path(const Batch& batch, const ImageSourcesView& images, int slot,
                               Vec3d to_image, Bands gain, int reflections) {
  if (highest(gain) <= 0) return;
  const int place = images.path_counts[slot]++;
  if (place >= images.paths_per_slot) return;
  const auto length_m = static_cast<float>(norm(to_image));
  images.paths[slot * images.paths_per_slot + place] = {
      gain * batch.through_air(length_m) * (1 / (length_m * length_m)),
      to_image.as<float>() * (1 / length_m), length_m * batch.ms_per_m, reflections};
}

/// Finds the exact early paths of a batch.
class ImageSources {
 public:
  /// Rays sent to learn which sequences of mirrors the source can light.
  struct PilotRays {
    Pack3<kLanes> position, direction;
    std::int32_t node[kLanes], mirror[kLanes];
  };
  /// The nodes of the highest order so far.
  struct Level {
    std::int32_t first, end;
  };

  /// For the rooms that are not shoeboxes.
  void grow_trees(const Batch& batch, int max_order);
  /// Returns the length of the longest list of paths, even if it did not fit.
  int find_paths(const Batch& batch);

 private:
  DeviceArray<Level> levels_{"sim::image_levels"};
  DeviceArray<PilotRays> pilots_{"sim::pilots"};
};

}  // namespace echofield::sim
