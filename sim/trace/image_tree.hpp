#pragma once

#include "sim/echogram/arrivals.hpp"
#include "sim/trace/room_view.hpp"

namespace echofield::sim {

/// The source as seen through a sequence of mirrors. Node 0 is the source itself.
struct ImageNode {
  std::uint64_t child_mirrors[kMaxMirrors / 64];  ///< a bit for each; children lie in that order
  Vec3d position;
  Vec3f rounded;
  float side_m;  ///< along the normal of its mirror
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

/// The image sources of one trace, and its receivers' paths.
struct ImageSourcesView {
  ImageNode* nodes;  ///< null in a shoebox
  int max_order;
  int paths_per_slot;
  Path* paths;
  std::int32_t* path_counts;  ///< by slot

  ECHOFIELD_KERNEL ImageTree tree() const { return {nodes, max_order}; }
};

}  // namespace echofield::sim
