#include "sim/core/kokkos.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/direct_paths.hpp"

namespace echofield::sim {
namespace {

using Level = ImageSources::Level;
using PilotRay = ImageSources::PilotRay;

/// Also the most nodes of one order, so the tree grows with the order and not exponentially.
constexpr int kPilotRays = 4096;
/// An order with no more sequences than this takes them all, without asking the pilots.
constexpr int kFewSequences = 1024;

struct RootWriter {
  Batch batch;
  ImageSourcesView images;
  Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit) const {
    images.nodes_of(static_cast<int>(unit))[0] = {{}, batch.units[unit].emitter, 0, 0, -1, 0};
    levels[unit] = {0, 1};
  }
};

/// Takes each pilot to its next mirror, and marks that as a child of the pilot's node.
struct PilotRayMover {
  Batch batch;
  ImageSourcesView images;
  PilotRay* pilots;
  int order;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, kPilotRays);
    const RoomView& room = batch.units[unit].room;
    if (room.is_shoebox) return;
    PilotRay& pilot = pilots[index];
    if (order == 1) {
      pilot = {batch.units[unit].emitter.as<float>(), spiral_direction(number, kPilotRays), 0, -1};
    } else {
      pilot.node = images.tree(unit, room).child(pilot.node, pilot.mirror);
    }
    if (pilot.node == ImageTree::kNone) return;
    const Hit hit = room.bvh.nearest(pilot.position, pilot.direction);
    pilot.mirror = hit.triangle < 0 ? -1 : room.facets[hit.triangle].mirror;
    if (pilot.mirror < 0) return;
    pilot.position = room.landing(pilot.position, pilot.direction, hit);
    pilot.direction = mirror_direction(pilot.direction, room.facets[hit.triangle].normal);
    atomic_or(images.nodes_of(unit)[pilot.node].child_mirrors[pilot.mirror / 64],
              std::uint64_t{1} << (pilot.mirror % 64));
  }
};

struct TreeGrower {
  Batch batch;
  ImageSourcesView images;
  Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit) const {
    const RoomView& room = batch.units[unit].room;
    if (room.is_shoebox) return;
    ImageNode* nodes = images.nodes_of(static_cast<int>(unit));
    const Level level = levels[unit];
    const bool take_all = (level.end - level.first) * room.mirror_count <= kFewSequences;
    std::int32_t end = level.end;
    for (std::int32_t parent = level.first; parent < level.end; ++parent) {
      ImageNode& node = nodes[parent];
      node.first_child = end;
      for (int mirror = 0; take_all && mirror < room.mirror_count; ++mirror) {
        if (mirror != node.mirror)
          node.child_mirrors[mirror / 64] |= std::uint64_t{1} << (mirror % 64);
      }
      for (int word = 0; word < kMaxMirrors / 64; ++word) {
        for (std::uint64_t bits = node.child_mirrors[word]; bits != 0; bits &= bits - 1) {
          const int mirror = 64 * word + first_bit(bits);
          nodes[end++] = {
              {}, room.mirrors[mirror].image_of(node.position), 0, parent, mirror, node.order + 1};
        }
      }
    }
    levels[unit] = {level.end, end};
  }
};

/// Adds the mirrored paths of kLanes receivers, and returns the longest list, even if it did not
/// fit.
struct PathFinder {
  Batch batch;
  ImageSourcesView images;
  const Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t index, int& longest) const {
    const auto [unit, first] = UnitItem(index * kLanes, batch.slots);
    const UnitView& view = batch.units[unit];
    const int count = min(kLanes, view.receivers.count - first);
    const Receiver* receivers = view.receivers.by_slot + first;
    for (int lane = 0; lane < count && view.room.is_shoebox; ++lane)
      add_lattice(view, receivers[lane], index * kLanes + lane);
    if (!view.room.is_shoebox && count > 0) {
      add_tree(view, images.nodes_of(unit), levels[unit].end, receivers, count, index * kLanes);
    }
    for (int lane = 0; lane < count; ++lane)
      longest = max(longest, images.path_counts[index * kLanes + lane]);
  }

  /// Allen and Berkley (1979).
  ECHOFIELD_KERNEL void add_lattice(const UnitView& view, const Receiver& receiver,
                                    std::int64_t slot) const {
    const Shoebox& box = view.room.shoebox;
    const auto place_m = [&](int axis, int cell) {
      return 2 * box.half_size_m[axis] * cell + (cell % 2 == 0 ? 1 : -1) * view.source[axis];
    };
    const auto gain = [&](int axis, int cell) {
      Bands product = 1;
      for (int wall = 0; wall < abs(cell); ++wall) {
        product *= view.room.surfaces[box.surface[axis][(wall + int{cell > 0}) % 2]].specular();
      }
      return product;
    };
    const auto sign = [](int cell) { return cell % 2 == 0 ? -1 : 1; };
    const int order = images.max_order;
    for (int i = -order; i <= order; ++i) {
      for (int j = abs(i) - order; j <= order - abs(i); ++j) {
        const Bands level = gain(0, i) * gain(1, j);
        const int left = order - abs(i) - abs(j);
        for (int k = -left; k <= left; ++k) {
          const Vec3d way = Vec3d{place_m(0, i), place_m(1, j), place_m(2, k)} - receiver.position;
          const Vec3d leaves{way.x * sign(i), way.y * sign(j), way.z * sign(k)};
          images.add(batch, slot, view.reciprocal ? leaves : way,
                     level * gain(2, k) * view.directivity.energy(leaves),
                     abs(i) + abs(j) + abs(k));
        }
      }
    }
  }

  ECHOFIELD_KERNEL void add_tree(const UnitView& view, const ImageNode* nodes, int node_count,
                                 const Receiver* receivers, int count,
                                 std::int64_t first_slot) const {
    const RoomView& room = view.room;
    Pack3<kLanes> probes{0, 0, 0};
    for (int lane = 0; lane < count; ++lane) probes.set(lane, receivers[lane].probe);
    for (int node = 1; node < node_count; ++node) {
      std::uint32_t lanes = within_mirrors(room, nodes, node, probes, (1U << count) - 1);
      for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = first_bit(lanes);
        const Bands gain = follow(room, nodes, node, receivers[lane].probe);
        if (highest(gain) <= 0) continue;
        const Vec3d way = nodes[node].position - receivers[lane].position;
        const Vec3d leaves = unfolded(room, nodes, node, -way);
        images.add(batch, first_slot + lane, view.reciprocal ? leaves : way,
                   gain * view.directivity.energy(leaves), nodes[node].order);
      }
    }
  }

  /// How a path left the source, from how it goes on after its last mirror.
  static ECHOFIELD_KERNEL Vec3d unfolded(const RoomView& room, const ImageNode* nodes, int node,
                                         Vec3d way) {
    for (; node != 0; node = nodes[node].parent)
      way = mirror_direction(way, room.mirrors[nodes[node].mirror].normal);
    return way;
  }

  /// A quick, generous test: the lanes whose reflection points lie in their mirrors' boxes.
  static ECHOFIELD_KERNEL std::uint32_t within_mirrors(const RoomView& room, const ImageNode* nodes,
                                                       int node, Pack3<kLanes> p,
                                                       std::uint32_t lanes) {
    constexpr float kMarginM = 4e-3F;
    for (; node != 0 && lanes != 0; node = nodes[node].parent) {
      const Mirror& mirror = room.mirrors[nodes[node].mirror];
      const Vec3f image = nodes[node].position.as<float>();
      const auto side_m =
          static_cast<float>(dot(mirror.normal, nodes[node].position) - mirror.offset_m);
      const Lanes height_m =
          p.dot(mirror.normal.as<float>(), -static_cast<float>(mirror.offset_m)) *
          (side_m < 0 ? 1.0F : -1.0F);
      const Lanes above_m = max(height_m, Lanes(0));
      const Lanes share = above_m / (above_m + (fabsf(side_m) + 1e-12F));
      p = {fma(image.x - p.x, share, p.x), fma(image.y - p.y, share, p.y),
           fma(image.z - p.z, share, p.z)};
      const Lanes inside_m =
          min(min(min(p.x - mirror.low.x, mirror.high.x - p.x),
                  min(p.y - mirror.low.y, mirror.high.y - p.y)),
              min(min(p.z - mirror.low.z, mirror.high.z - p.z), height_m + kMarginM));
      lanes &= lanes_at_most(0.0F, inside_m);
    }
    return lanes;
  }

  /// The exact test, from the receiver back to the source: the share of energy that the path's
  /// surfaces reflect, or zero if a ray aimed at an image first meets anything but its mirror.
  static ECHOFIELD_KERNEL Bands follow(const RoomView& room, const ImageNode* nodes, int node,
                                       Vec3f point) {
    Bands gain = 1;
    for (; node != 0; node = nodes[node].parent) {
      const Vec3f to_image = nodes[node].position.as<float>() - point;
      const float length_m = norm(to_image);
      const Vec3f direction = to_image * (1 / length_m);
      const Hit hit = room.nearest(point, direction, length_m);
      if (hit.triangle < 0 || room.facets[hit.triangle].mirror != nodes[node].mirror) return 0;
      gain *= room.surfaces[room.facets[hit.triangle].surface].specular();
      point = room.landing(point, direction, hit);
    }
    return room.bvh.blocked(point, nodes[0].position.as<float>()) ? Bands(0) : gain;
  }
};

}  // namespace

void ImageSources::grow_trees(const Batch& batch, ImageSourcesView& view) {
  const std::int64_t units = batch.unit_count;
  view.nodes_per_unit = 1 + kPilotRays * max_order_;
  nodes_.resize(units * view.nodes_per_unit);
  view.nodes = nodes_.data();
  levels_.resize(units);
  pilots_.resize(units * kPilotRays);
  launch("sim::write_roots", units, RootWriter{batch, view, levels_.data()});
  for (int order = 1; order <= max_order_; ++order) {
    launch("sim::move_pilots", units * kPilotRays,
           PilotRayMover{batch, view, pilots_.data(), order});
    launch("sim::grow_trees", units, TreeGrower{batch, view, levels_.data()});
  }
}

std::size_t ImageSources::bytes(const Batch& batch) const {
  const int lattice_paths = (2 * max_order_ + 1) * (2 * max_order_ * (max_order_ + 1) + 3) / 3;
  return batch.unit_count * kPilotRays * (sizeof(PilotRay) + max_order_ * sizeof(ImageNode)) +
         batch.all_slots() * max(paths_per_slot_, 2 * lattice_paths) * sizeof(Path);
}

ImageSourcesView ImageSources::find(const Batch& batch, bool any_mesh) {
  path_counts_.resize(batch.all_slots());
  ImageSourcesView view{nullptr, 0, max_order_, nullptr, 0, path_counts_.data()};
  if (any_mesh) grow_trees(batch, view);
  do {
    paths_.resize(batch.all_slots() * paths_per_slot_);
    view.paths = paths_.data();
    view.paths_per_slot = paths_per_slot_;
    find_direct_paths(batch, view);
    const int longest = launch_max<int>("sim::find_paths", batch.all_slots() / kLanes,
                                        PathFinder{batch, view, levels_.data()});
    if (longest > paths_per_slot_) paths_per_slot_ = longest + longest / 4;
  } while (view.paths_per_slot != paths_per_slot_);
  return view;
}

}  // namespace echofield::sim
