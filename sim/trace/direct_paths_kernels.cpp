#include "sim/core/kokkos.hpp"
#include "sim/trace/direct_paths.hpp"
#include "sim/trace/path_field.hpp"
#include "sim/trace/walls.hpp"

namespace echofield::sim {
namespace {

constexpr auto kLowestKhz = static_cast<float>(band_centre_hz(0) / 1000);

constexpr int kMostWays = 6;
constexpr int kStraight = -1;

/// The routes of the shortest few ways through the air from a source to one receiver. A GPU keeps
/// the list on each thread's stack, so it holds no paths or fields.
class Shortlist {
 public:
  struct Entry {
    std::uint64_t wedges;  ///< a bit for each number modulo 64; all bits for the straight way
    float length_m;
    int route : 31;
    bool cornered : 1;
  };

  ECHOFIELD_KERNEL Shortlist(const UnitView& view, const PathField& fields, Vec3f receiver,
                             bool in_sight) {
    const Vec3f source = view.emitter.as<float>();
    if (in_sight) {
      const float length_m = norm(receiver - source);
      entries_[count_++] = {~std::uint64_t{0}, length_m, kStraight, false};
    }
    for (int route = 0; route < view.route_count; ++route) {
      TautPath path(view.room.wedges, view.routes[route], source, receiver);
      if (path.tighten()) consider(route, path, view.room.bvh, fields, in_sight);
    }
    // A way caught in a corner is one of the others, pulled aside, unless it is the shortest.
    int kept = min(count_, 1);
    for (int i = 1; i < count_; ++i) {
      if (!entries_[i].cornered) entries_[kept++] = entries_[i];
    }
    count_ = kept;
  }

  ECHOFIELD_KERNEL int count() const { return count_; }
  ECHOFIELD_KERNEL const Entry& operator[](int i) const { return entries_[i]; }

 private:
  ECHOFIELD_KERNEL void consider(int route, const TautPath& path, const BvhView& bvh,
                                 const PathField& fields, bool in_sight) {
    constexpr float kSameM = 3e-4F;
    Entry way{0, path.length_m(), route, path.is_cornered()};
    for (int i = 1; i <= path.bends(); ++i)
      way.wedges |= std::uint64_t{1} << (path.wedge_number(i) % 64);
    int place = 0;
    for (int i = 0; i < count_; ++i) {
      const Entry& other = entries_[i];
      if (fabsf(other.length_m - way.length_m) < kSameM && (other.wedges & way.wedges) != 0) return;
      // Rounding must not put a corner before the way that has only just left it.
      place += int{other.length_m <
                   way.length_m + (way.cornered ? kSameM : 0) - (other.cornered ? kSameM : 0)};
    }
    if (place == kMostWays || (way.cornered && place > 0) || !path.is_clear(bvh)) return;
    if (in_sight && fields.share_beside_direct(path) < 0.01F) return;
    count_ = min(count_ + 1, kMostWays);
    for (int i = count_ - 1; i > place; --i) entries_[i] = entries_[i - 1];
    entries_[place] = way;
  }

  int count_ = 0;
  Entry entries_[kMostWays];
};

/// The sound that comes by one of those ways.
struct Way {
  Field field;
  Vec3f from;  ///< from the real receiver, towards the sound
  float length_m;
};

/// Calls `hear(way, is_first)` for each, and last for the first. In the bands that
/// cannot tell a later way from the first, it becomes part of the first.
template <class Hear>
ECHOFIELD_KERNEL void hear_ways(const UnitView& view, Vec3f receiver, bool in_sight,
                                Bands cycles_per_m, const Hear& hear) {
  const PathField fields(view.room, cycles_per_m);
  const Shortlist shortlist(view, fields, receiver, in_sight);
  Way first{};
  for (int i = 0; i < shortlist.count(); ++i) {
    const int route = shortlist[i].route;
    TautPath path(view.room.wedges, route == kStraight ? Route{} : view.routes[route],
                  view.emitter.as<float>(), receiver);
    if (route != kStraight) path.tighten();
    const Vec3f leaves = normalized(path.leg(0));
    const float share = in_sight ? fields.share_beside_direct(path) : 1;
    Way way{fields.of(path) * (view.directivity.amplitude(leaves) * share),
            view.reciprocal ? leaves : -normalized(path.leg(path.bends())), shortlist[i].length_m};
    if (i == 0) {
      first = way;
      continue;
    }
    const Field phase = mean_phase(cycles_per_m * (way.length_m - first.length_m));
    first.field = first.field + way.field * phase * (first.length_m / way.length_m);
    way.field = way.field * sqrt(max(1.0F - phase.energy(), Bands(0)));
    hear(way, false);
  }
  if (shortlist.count() > 0) hear(first, true);
}

struct DirectFinder {
  Batch batch;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const UnitItem place(index, batch.slots);
    const UnitView& view = batch.units[place.unit];
    const int slot = place.item;
    if (slot >= view.receivers.count) return;
    view.images.path_counts[slot] = 0;
    if (view.room.is_shoebox) return;
    const Receiver& receiver = view.receivers.by_slot[slot];
    const Vec3d straight = view.source - receiver.position;
    const auto add_straight = [&](Bands gain) {
      add_path(batch, view.images, slot, view.reciprocal ? -straight : straight, gain, 0);
    };

    const Vec3f emitter = view.emitter.as<float>();
    const bool in_sight = !view.room.bvh.blocked(receiver.probe, emitter);
    if (!in_sight) {
      add_straight(through_walls(view.room, receiver.probe, emitter) *
                   view.directivity.energy(-straight));
    }
    Path* const paths = view.images.paths + slot * view.images.paths_per_slot;
    const std::int32_t& count = view.images.path_counts[slot];
    const int first_place = count;
    const Bands cycles_per_m = exp2(Bands::iota()) * (kLowestKhz * batch.ms_per_m);
    hear_ways(view, receiver.probe, in_sight, cycles_per_m, [&](const Way& way, bool is_first) {
      const int place = count;
      if (is_first && in_sight) {
        add_straight(way.field.energy());
      } else {
        const double length_m = max(double{way.length_m}, norm(straight));
        add_path(batch, view.images, slot, normalized(way.from.as<double>()) * length_m,
                 way.field.energy(), 0);
      }
      // A list that has overflowed is made again.
      if (!is_first || count == place || count > view.images.paths_per_slot) return;
      const Path first = paths[place];
      for (int i = place; i > first_place; --i) paths[i] = paths[i - 1];
      paths[first_place] = first;
    });
  }
};

}  // namespace

void find_direct_paths(const Batch& batch) {
  launch("sim::find_direct_paths", batch.all_slots(), DirectFinder{batch});
}

}  // namespace echofield::sim
