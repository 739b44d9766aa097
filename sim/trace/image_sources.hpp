#pragma once

#include "sim/core/device.hpp"
#include "sim/echogram/arrivals.hpp"
#include "sim/trace/batch.hpp"

namespace echofield::sim {

/// The source as seen through a sequence of mirrors. Node 0 is the source itself.
struct ImageNode {
  std::uint64_t child_mirrors[kMaxMirrors / 64];  ///< a bit for each; children lie in that order
  Vec3d position;
  std::int32_t first_child, parent, mirror, order;
};

/// Says which specular paths the image sources carry, so that rays carry exactly the rest.
struct ImageTree {
  static constexpr std::int32_t kNone = -1;
  /// Has gone straight through walls, and is thus still the direct sound.
  static constexpr std::int32_t kThrough = -2;
  const ImageNode* nodes;  ///< null in a shoebox, whose lattice is whole: there a node is an order
  int max_order;

  ECHOFIELD_KERNEL std::int32_t child(std::int32_t node, std::int32_t mirror) const {
    if (node < 0 || mirror < 0) return kNone;
    if (nodes == nullptr) return node < max_order ? node + 1 : kNone;
    const std::uint64_t* words = nodes[node].child_mirrors;
    const std::uint64_t bit = std::uint64_t{1} << (mirror % 64);
    if ((words[mirror / 64] & bit) == 0) return kNone;
    int rank = count_bits(words[mirror / 64] & (bit - 1));
    for (int word = 0; word < mirror / 64; ++word) rank += count_bits(words[word]);
    return nodes[node].first_child + rank;
  }
};

struct ImageSourcesView {
  ImageNode* nodes;
  int nodes_per_unit;
  int max_order;
  Path* paths;
  int paths_per_slot;
  std::int32_t* path_counts;  ///< by slot

  ECHOFIELD_KERNEL ImageNode* nodes_of(int unit) const {
    return nodes + std::int64_t{unit} * nodes_per_unit;
  }
  ECHOFIELD_KERNEL ImageTree tree(int unit, const RoomView& room) const {
    return {room.is_shoebox ? nullptr : nodes_of(unit), max_order};
  }

  /// Counts a path, and keeps it if there is room. `to_image` is from the real receiver.
  ECHOFIELD_KERNEL void add(const Batch& batch, std::int64_t slot, Vec3d to_image, Bands gain,
                            int reflections) const {
    if (highest(gain) <= 0) return;
    const int place = path_counts[slot]++;
    if (place >= paths_per_slot) return;
    const auto length_m = static_cast<float>(norm(to_image));
    paths[slot * paths_per_slot + place] = {
        gain * batch.through_air(length_m) * (1 / (length_m * length_m)),
        to_image.as<float>() * (1 / length_m), length_m * batch.ms_per_m, reflections};
  }
};

/// The exact early paths of a batch.
class ImageSources {
 public:
  /// A ray sent to learn which sequences of mirrors the source can light.
  struct PilotRay {
    Vec3f position, direction;
    std::int32_t node, mirror;
  };
  /// The nodes of the highest order so far.
  struct Level {
    std::int32_t first, end;
  };

  explicit ImageSources(int max_order) : max_order_(max_order) {}

  /// About what `find` allocates.
  std::size_t bytes(const Batch& batch) const;
  /// `any_mesh` is false if every room is a shoebox.
  ImageSourcesView find(const Batch& batch, bool any_mesh);

 private:
  void grow_trees(const Batch& batch, ImageSourcesView& view);

  int max_order_;
  int paths_per_slot_ = 128;
  DeviceArray<ImageNode> nodes_{"sim::image_nodes"};
  DeviceArray<Level> levels_{"sim::image_levels"};
  DeviceArray<PilotRay> pilots_{"sim::pilots"};
  DeviceArray<Path> paths_{"sim::paths"};
  DeviceArray<std::int32_t> path_counts_{"sim::path_counts"};
};

}  // namespace echofield::sim
