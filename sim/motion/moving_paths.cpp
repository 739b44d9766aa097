#include "sim/motion/moving_paths.hpp"

#include "sim/core/cancel.hpp"
#include "sim/motion/band_split.hpp"
#include "sim/motion/delay_line.hpp"
#include "sim/motion/pickup.hpp"

namespace echofield::sim {
namespace {

using Knots = std::vector<DelayLine::Knot>;
using Way = Pickup::Way;

/// The distance from a point, as one goes `share` of a straight step, by Stewart's theorem. It
/// holds beyond the step's ends too.
double distance_within(double start_m, double end_m, double step_m, double share) {
  return std::sqrt(max(
      std::lerp(start_m * start_m, end_m * end_m, share) - share * (1 - share) * step_m * step_m,
      0.0));
}

/// A path's way from one stop to the next.
struct Glide {
  Way start, end;
  double start_sample, end_sample, step_m;
};

/// The way at a stop that lacks the path, `step_m` on from `near` in the line from `far`.
Way continued(const Way& far, const Way& near, double between_m, double step_m) {
  if (between_m == 0) return {near.length_m, near.extra_samples};
  const double length_m =
      distance_within(far.length_m, near.length_m, between_m, 1 + step_m / between_m);
  return {clamp(length_m, near.length_m - step_m, near.length_m + step_m), near.extra_samples};
}

class PathPlayer {
 public:
  PathPlayer(std::span<const float> dry, const Motion& motion, const Echograms& echograms,
             const Response& response, Recording& recording)
      : motion_(motion),
        samples_per_m_(response.sample_rate / response.speed_m_s),
        paths_(track_paths(motion, echograms, response)),
        direct_(dry, response.sample_rate, false),
        reflected_(dry, response.sample_rate, true),
        pickup_(response, recording) {}

  void play_stop(std::size_t stop) {
    for (const TrackedPath& path : paths_[stop]) play(stop, path);
    pickup_.flush();
    direct_.forget_unused();
    reflected_.forget_unused();
  }

 private:
  void play(std::size_t stop, const TrackedPath& path) {
    std::vector<Knots> by_point;
    double first = HUGE_VAL, last = -HUGE_VAL;
    for (int point = 0; point < pickup_.points(); ++point) {
      for (const DelayLine::Knot& knot : by_point.emplace_back(knots_around(stop, path, point))) {
        first = min(first, knot.emitted);
        last = max(last, knot.emitted);
      }
    }
    constexpr int kMargin = DelayLine::kReach + 2;
    const Excerpt sound =
        (path.reflections > 0 ? reflected_ : direct_)
            .coloured(path.amplitude, std::llround(first) - kMargin, std::llround(last) + kMargin);
    for (int point = 0; point < pickup_.points(); ++point)
      pickup_.record(path, point, delay_(sound, by_point[point]));
  }

  /// How far a path's image moves, as the receiver sees it, between a stop and one beside it.
  double relative_step_m(std::size_t stop, const TrackedPath& path, std::size_t other,
                         int index) const {
    const std::size_t later = max(stop, other);
    if (motion_.source_step_m(later) == 0 || motion_.receiver_step_m(later) == 0)
      return motion_.step_m(later);
    if (index != TrackedPath::kNone) return norm(paths_[other][index].offset_m - path.offset_m);
    // It is taken to go on at the speed that it has on the other side.
    const std::size_t opposite = 2 * stop - other;
    const int known = other < stop ? path.after : path.before;
    if (known == TrackedPath::kNone) return 0;
    const auto lasts = [&](std::size_t to) {
      return std::abs(motion_.stops[to].sample - motion_.stops[stop].sample);
    };
    return norm(paths_[opposite][known].offset_m - path.offset_m) * lasts(other) / lasts(opposite);
  }

  /// From the stop before to the stop after. Before the first and after the last, all stands still.
  Knots knots_around(std::size_t stop, const TrackedPath& path, int point) const {
    const auto way_at = [&](std::size_t other, int index) {
      return index == TrackedPath::kNone ? std::nullopt
                                         : std::optional(pickup_.way(paths_[other][index], point));
    };
    const Way own = pickup_.way(path, point);
    const std::optional<Way> before = way_at(stop - 1, path.before);
    const std::optional<Way> after = way_at(stop + 1, path.after);
    const double now = motion_.stops[stop].sample;
    // Between two stops that both have the path, it changes evenly. Otherwise it eases in or out.
    const auto fade = [&](double share, bool even) {
      return own.gain * static_cast<float>(even ? share : share * share * (3 - 2 * share));
    };
    const auto steady = [&](double) { return own.gain; };

    Knots knots;
    if (stop == 0) {
      add_knots({own, own, static_cast<double>(direct_.first()), now, 0}, steady, knots);
    } else {
      const double step_m = relative_step_m(stop, path, stop - 1, path.before);
      const Way start =
          before ? *before
          : after
              ? continued(*after, own, relative_step_m(stop, path, stop + 1, path.after), step_m)
              : own;
      add_knots(
          {start, own, motion_.stops[stop - 1].sample, now, step_m},
          [&](double share) { return fade(share, before.has_value()); }, knots);
    }
    if (stop + 1 == motion_.stops.size()) {
      const double delay = motion_.by_arrival ? own.length_m * samples_per_m_ : 0;
      add_knots({own, own, now, static_cast<double>(direct_.end()) + delay, 0}, steady, knots);
    } else {
      const double step_m = relative_step_m(stop, path, stop + 1, path.after);
      const Way end =
          after ? *after
          : before
              ? continued(*before, own, relative_step_m(stop, path, stop - 1, path.before), step_m)
              : own;
      add_knots(
          {own, end, now, motion_.stops[stop + 1].sample, step_m},
          [&](double share) { return fade(1 - share, after.has_value()); }, knots);
    }
    return knots;
  }

  /// A source's place counts when it emits, and a receiver's when it hears.
  template <class Gain>
  void add_knots(const Glide& glide, const Gain& gain, Knots& knots) const {
    constexpr int kPieces = 32;
    for (int piece = knots.empty() ? 0 : 1; piece <= kPieces; ++piece) {
      const double share = static_cast<double>(piece) / kPieces;
      const double sample = std::lerp(glide.start_sample, glide.end_sample, share);
      const double delay =
          samples_per_m_ *
              distance_within(glide.start.length_m, glide.end.length_m, glide.step_m, share) +
          std::lerp(glide.start.extra_samples, glide.end.extra_samples, share);
      const double emitted = motion_.by_arrival ? sample - delay : sample;
      knots.push_back({emitted, emitted + delay, gain(share)});
    }
  }

  const Motion& motion_;
  double samples_per_m_;
  std::vector<std::vector<TrackedPath>> paths_;  ///< by stop
  BandSplit direct_, reflected_;
  Pickup pickup_;
  DelayLine delay_;
};

}  // namespace

void play_moving_paths(std::span<const float> dry, const Motion& motion, const Echograms& echograms,
                       const Response& response, Recording& recording) {
  PathPlayer player(dry, motion, echograms, response, recording);
  for (std::size_t stop = 0; stop < motion.stops.size(); ++stop) {
    throw_if_cancelled();
    player.play_stop(stop);
  }
}

}  // namespace echofield::sim
