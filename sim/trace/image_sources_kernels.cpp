#include "sim/core/kokkos.hpp"
#include "sim/geometry/directions.hpp"
#include "sim/trace/direct_paths.hpp"

namespace echofield::sim {
namespace {

using Level = ImageSources::Level;
using PilotRays = ImageSources::PilotRays;

/// An order with no more sequences than this takes them all, without asking the pilots.
constexpr int kFewSequences = 1024;

struct RootWriter {
  Batch batch;
  Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit) const {
    const UnitView& view = batch.units[unit];
    if (!view.room.is_shoebox)
      view.images.nodes[0] = {{}, view.emitter, view.emitter.as<float>(), 0, 0, 0, -1, 0};
    levels[unit] = {0, 1};
  }
};

/// Takes each pilot to its next mirror, and marks that as a child of the pilot's node.
struct PilotRayMover {
  Batch batch;
  PilotRays* pilots;
  int order;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, first] = UnitItem(index * kLanes, kPilotRays);
    const UnitView& view = batch.units[unit];
    const RoomView& room = view.room;
    if (room.is_shoebox) return;
    PilotRays& own = pilots[index];
    std::uint32_t lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (order == 1) {
        own.position.set(lane, view.emitter);
        own.direction.set(lane, spiral_direction(first + lane, kPilotRays));
      }
      own.node[lane] = order == 1 ? 0 : view.images.tree().child(own.node[lane], own.mirror[lane]);
      lanes |= std::uint32_t{own.node[lane] != ImageTree::kNone} << lane;
    }
    const Hits hits = room.next_hits(own.position, own.direction, lanes);
    std::int32_t triangles[kLanes];
    max(hits.triangle, Ints(0)).store(triangles);
    const Pack3<kLanes> normal =
        gather_points([&](int lane) { return &room.facets[triangles[lane]].normal; });
    const Lanes cosine = own.direction.dot(normal);
    own.position = own.position.plus(own.direction, room.short_of(hits.distance_m, cosine));
    own.direction = own.direction.plus(normal, cosine * -2.0F);
    lanes &= ~lanes_of(hits.triangle);
    for (int lane = 0; lane < kLanes; ++lane) {
      const int mirror = own.mirror[lane] =
          (lanes >> lane & 1) != 0 ? room.facets[triangles[lane]].mirror : -1;
      if (mirror >= 0)
        atomic_or(view.images.nodes[own.node[lane]].child_mirrors[mirror / 64],
                  std::uint64_t{1} << (mirror % 64));
    }
  }
};

struct TreeGrower {
  Batch batch;
  Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit) const {
    const RoomView& room = batch.units[unit].room;
    if (room.is_shoebox) return;
    ImageNode* nodes = batch.units[unit].images.nodes;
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
          const Mirror& plane = room.mirrors[mirror];
          const Vec3d image = plane.image_of(node.position);
          const auto side_m = static_cast<float>(dot(plane.normal, image) - plane.offset_m);
          nodes[end++] = {{}, image, image.as<float>(), side_m, 0, parent, mirror, node.order + 1};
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
  const Level* levels;

  ECHOFIELD_KERNEL void operator()(std::int64_t index, int& longest) const {
    const auto [unit, first] = UnitItem(index * kLanes, batch.slots);
    const UnitView& view = batch.units[unit];
    const int count = min(kLanes, view.receivers.count - first);
    const Receiver* receivers = view.receivers.by_slot + first;
    for (int lane = 0; lane < count && view.room.is_shoebox; ++lane)
      add_lattice(view, receivers[lane], first + lane);
    if (!view.room.is_shoebox && count > 0) {
      add_tree(view, view.images.nodes, levels[unit].end, receivers, count, first);
    }
    for (int lane = 0; lane < count; ++lane)
      longest = max(longest, view.images.path_counts[first + lane]);
  }

  /// Allen and Berkley (1979).
  ECHOFIELD_KERNEL void add_lattice(const UnitView& view, const Receiver& receiver,
                                    int slot) const {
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
    const int order = view.images.max_order;
    for (int i = -order; i <= order; ++i) {
      for (int j = abs(i) - order; j <= order - abs(i); ++j) {
        const Bands level = gain(0, i) * gain(1, j);
        const int left = order - abs(i) - abs(j);
        for (int k = -left; k <= left; ++k) {
          const Vec3d way = Vec3d{place_m(0, i), place_m(1, j), place_m(2, k)} - receiver.position;
          const Vec3d leaves{way.x * sign(i), way.y * sign(j), way.z * sign(k)};
          add_path(batch, view.images, slot, view.reciprocal ? leaves : way,
                   level * gain(2, k) * view.directivity.energy(leaves), abs(i) + abs(j) + abs(k));
        }
      }
    }
  }

  ECHOFIELD_KERNEL void add_tree(const UnitView& view, const ImageNode* nodes, int node_count,
                                 const Receiver* receivers, int count, int first_slot) const {
    const RoomView& room = view.room;
    Pack3<kLanes> probes{0, 0, 0};
    for (int lane = 0; lane < count; ++lane) probes.set(lane, receivers[lane].probe);
    std::int32_t waiting[2 * kLanes];  // node × kLanes + lane
    int waiting_count = 0;
    for (int node = 1; node < node_count || waiting_count > 0; ++node) {
      if (node < node_count) {
        const std::uint32_t lanes = within_mirrors(room, nodes, node, probes, first_lanes(count));
        (Ints::iota() + node * kLanes).store_chosen(lanes, waiting + waiting_count);
        waiting_count += count_bits(lanes);
        if (waiting_count < kLanes) continue;
      }
      const int taken = min(waiting_count, kLanes);
      Bands gains[kLanes];
      for (std::uint32_t valid = follow(room, nodes, receivers, waiting, taken, gains); valid != 0;
           valid &= valid - 1) {
        const int own = waiting[first_bit(valid)] / kLanes,
                  lane = waiting[first_bit(valid)] % kLanes;
        const Vec3d way = nodes[own].position - receivers[lane].position;
        const bool is_aimed = view.reciprocal || view.directivity.amplitudes != nullptr;
        const Vec3d leaves = is_aimed ? unfolded(room, nodes, own, -way) : way;
        add_path(batch, view.images, first_slot + lane, view.reciprocal ? leaves : way,
                 gains[first_bit(valid)] * view.directivity.energy(leaves), nodes[own].order);
      }
      waiting_count -= taken;
      for (int i = 0; i < waiting_count; ++i) waiting[i] = waiting[i + kLanes];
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
      const Vec3f image = nodes[node].rounded;
      const float side_m = nodes[node].side_m;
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

  /// The exact test of `count` candidates, from the receiver back to the source. Returns those for
  /// which every ray aimed at an image first meets its mirror, with the share of energy that their
  /// surfaces reflect.
  static ECHOFIELD_KERNEL std::uint32_t follow(const RoomView& room, const ImageNode* nodes,
                                               const Receiver* receivers,
                                               const std::int32_t* candidates, int count,
                                               Bands (&gains)[kLanes]) {
    const auto candidate = [&](int lane) { return candidates[min(lane, count - 1)]; };
    const ImageNode* at[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      at[lane] = nodes + candidate(lane) / kLanes;
      gains[lane] = 1;
    }
    Pack3<kLanes> points =
        gather_points([&](int lane) { return &receivers[candidate(lane) % kLanes].probe; });
    const auto images = [&] { return gather_points([&](int lane) { return &at[lane]->rounded; }); };
    std::uint32_t valid = first_lanes(count);
    for (std::uint32_t going = valid; going != 0; going &= valid) {
      const Pack3<kLanes> to_image = images().plus(points, -1.0F);
      const Lanes length_m = sqrt(to_image.dot(to_image));
      const Pack3<kLanes> direction = to_image * (1.0F / length_m);
      const Hits hits = room.next_hits(points, direction, going);
      valid &= ~going | (lanes_at_most(hits.distance_m, length_m) & ~lanes_of(hits.triangle));
      going &= valid;
      std::int32_t triangles[kLanes];
      max(hits.triangle, Ints(0)).store(triangles);
      const Pack3<kLanes> normals =
          gather_points([&](int lane) { return &room.facets[triangles[lane]].normal; });
      const Lanes step_m = room.short_of(hits.distance_m, direction.dot(normals));
      points = points.plus(direction, select(mask_of(going), step_m, Lanes(0)));
      for (std::uint32_t left = going; left != 0; left &= left - 1) {
        const int lane = first_bit(left);
        const Facet& facet = room.facets[triangles[lane]];
        valid &= ~(std::uint32_t{facet.mirror != at[lane]->mirror} << lane);
        going &= ~(std::uint32_t{at[lane]->parent == 0} << lane);
        gains[lane] *= room.surfaces[facet.surface].specular();
        at[lane] = nodes + at[lane]->parent;
      }
    }
    return valid == 0 ? 0 : valid & ~room.blocked(points, images(), valid);
  }
};

}  // namespace

void ImageSources::grow_trees(const Batch& batch, int max_order) {
  const std::int64_t units = batch.unit_count;
  levels_.resize(units);
  pilots_.resize(units * kPilotRays / kLanes);
  launch("sim::write_roots", units, RootWriter{batch, levels_.data()});
  for (int order = 1; order <= max_order; ++order) {
    launch("sim::move_pilots", units * kPilotRays / kLanes,
           PilotRayMover{batch, pilots_.data(), order});
    launch("sim::grow_trees", units, TreeGrower{batch, levels_.data()});
  }
}

int ImageSources::find_paths(const Batch& batch) {
  find_direct_paths(batch);
  return launch_max<int>("sim::find_paths", batch.all_slots() / kLanes,
                         PathFinder{batch, levels_.data()});
}

}  // namespace echofield::sim
