#include "sim/core/kokkos.hpp"
#include "sim/trace/direct_paths.hpp"
#include "sim/trace/path_field.hpp"
#include "sim/trace/walls.hpp"

namespace echofield::sim {
namespace {

constexpr auto kLowestKhz = static_cast<float>(band_centre_hz(0) / 1000);

/// The shortest few ways through the air from a source to one receiver.
class Ways {
 public:
  struct Way {
    Field field;
    Vec3f leaves, arrives;  ///< from the source; from the receiver, towards the sound
    float length_m;
    std::uint64_t wedges;  ///< a bit for each number modulo 64; all bits for the straight way
    bool cornered;
  };

  ECHOFIELD_KERNEL Ways(const UnitView& view, Vec3f receiver, Bands cycles_per_m)
      : view_(view), fields_(view.room, cycles_per_m), cycles_per_m_(cycles_per_m) {
    const Vec3f source = view.emitter.as<float>();
    in_sight_ = !view.room.bvh.blocked(receiver, source);
    if (in_sight_) add(TautPath(view.room.wedges, Route{}, source, receiver));
    for (int route = 0; route < view.route_count; ++route) {
      TautPath path(view.room.wedges, view.routes[route], source, receiver);
      if (path.tighten(view.room.bvh)) add(path);
    }
    // A way caught in a corner is one of the others, pulled aside, unless it is the shortest.
    int kept = min(count_, 1);
    for (int i = 1; i < count_; ++i) {
      if (!ways_[i].cornered) ways_[kept++] = ways_[i];
    }
    count_ = kept;
    interfere();
  }

  ECHOFIELD_KERNEL bool in_sight() const { return in_sight_; }
  ECHOFIELD_KERNEL int count() const { return count_; }
  ECHOFIELD_KERNEL const Way& operator[](int i) const { return ways_[i]; }

 private:
  static constexpr int kMost = 6;

  ECHOFIELD_KERNEL void add(const TautPath& path) {
    constexpr float kSameM = 3e-4F;
    const bool straight = path.bends() == 0;
    Way way{{},
            normalized(path.leg(0)),
            -normalized(path.leg(path.bends())),
            path.length_m(),
            straight ? ~std::uint64_t{0} : 0,
            path.is_cornered()};
    for (int i = 1; i <= path.bends(); ++i)
      way.wedges |= std::uint64_t{1} << (path.wedge_number(i) % 64);
    int place = 0;
    for (int i = 0; i < count_; ++i) {
      if (fabsf(ways_[i].length_m - way.length_m) < kSameM && (ways_[i].wedges & way.wedges) != 0)
        return;
      // Rounding must not put a corner before the way that has only just left it.
      place += int{ways_[i].length_m <
                   way.length_m + (way.cornered ? kSameM : 0) - (ways_[i].cornered ? kSameM : 0)};
    }
    if (place == kMost || (way.cornered && place > 0)) return;
    const float share = in_sight_ && !straight ? fields_.share_beside_direct(path) : 1;
    if (share < 0.01F) return;
    way.field = fields_.of(path) * (view_.directivity.amplitude(way.leaves) * share);
    count_ = min(count_ + 1, kMost);
    for (int i = count_ - 1; i > place; --i) ways_[i] = ways_[i - 1];
    ways_[place] = way;
  }

  /// In the bands that cannot tell a later way from the first, it becomes part of the first.
  ECHOFIELD_KERNEL void interfere() {
    for (int i = 1; i < count_; ++i) {
      const Field phase = mean_phase(cycles_per_m_ * (ways_[i].length_m - ways_[0].length_m));
      ways_[0].field =
          ways_[0].field + ways_[i].field * phase * (ways_[0].length_m / ways_[i].length_m);
      ways_[i].field = ways_[i].field * sqrt(max(1.0F - phase.energy(), Bands(0)));
    }
  }

  const UnitView& view_;
  PathField fields_;
  Bands cycles_per_m_;
  bool in_sight_;
  int count_ = 0;
  Way ways_[kMost];
};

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

    const Ways ways(view, receiver.probe, exp2(Bands::iota()) * (kLowestKhz * batch.ms_per_m));
    if (ways.in_sight()) {
      add_straight(ways[0].field.energy());
    } else {
      add_straight(through_walls(view.room, receiver.probe, view.emitter.as<float>()) *
                   view.directivity.energy(-straight));
    }
    for (int i = int{ways.in_sight()}; i < ways.count(); ++i) {
      const Vec3d from =
          normalized((view.reciprocal ? ways[i].leaves : ways[i].arrives).as<double>());
      add_path(batch, view.images, slot, from * max(double{ways[i].length_m}, norm(straight)),
                 ways[i].field.energy(), 0);
    }
  }
};

}  // namespace

void find_direct_paths(const Batch& batch) {
  launch("sim::find_direct_paths", batch.all_slots(), DirectFinder{batch});
}

}  // namespace echofield::sim
