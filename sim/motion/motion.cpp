#include "sim/motion/motion.hpp"

#include <algorithm>

namespace echofield::sim {
namespace {

/// A path appears or vanishes within one step, so steps are short, but last long enough not to
/// click.
constexpr double kUsualStepM = 0.1, kShortestStepS = 0.02, kLongestStepS = 1;
/// A sound that would need more steps than this gets longer ones.
constexpr double kMostUsualSteps = 5000;
/// Of the distance to the microphone: its direction then turns by 3° at most.
constexpr double kStepShare = 0.05, kStepDeg = 3;
constexpr double kShortestTurnS = 0.002;

/// To the centre of the receiver, or to its nearest capsule.
double nearest_m(const Stop& stop, const Response& response) {
  const Vec3d source =
      stop.receiver.orientation.axes().own(stop.source.position - stop.receiver.position);
  double least_m = norm(source);
  for (const Capsule& capsule : response.capsules)
    least_m = min(least_m, norm(source - capsule.position_m.as<double>()));
  return max(least_m, kMinSeparationM);
}

/// The fixed point of a step that at least halves the error.
template <class Step>
double settled(double time_s, const Step& step) {
  constexpr int kMostSteps = 60;
  for (int count = 0; count < kMostSteps && step(time_s) != time_s; ++count) time_s = step(time_s);
  return time_s;
}

}  // namespace

Trajectory Trajectory::through(std::span<const Vec3d> corners, double seconds,
                               const Orientation& orientation) {
  Trajectory made{{{0, {corners[0], orientation}}}};
  for (const Vec3d& corner : corners) {
    const auto [gone_m, last] = made.keys.back();
    if (corner != last.position)
      made.keys.push_back({gone_m + norm(corner - last.position), {corner, orientation}});
  }
  const double length_m = made.keys.back().time_s;
  for (Key& key : std::span(made.keys).subspan(1)) key.time_s = key.time_s / length_m * seconds;
  return made;
}

Pose Trajectory::at(double time_s) const {
  const auto next = std::ranges::upper_bound(keys, time_s, {}, &Key::time_s);
  if (next == keys.begin()) return next->pose;
  const auto& [start_s, from] = *std::prev(next);
  if (next == keys.end()) return from;
  const double share = (time_s - start_s) / (next->time_s - start_s);
  const auto angle = [&, start = from.orientation](double Orientation::*which) {
    return std::lerp(start.*which, next->pose.orientation.*which, share);
  };
  return {from.position + (next->pose.position - from.position) * share,
          {angle(&Orientation::yaw_deg), angle(&Orientation::pitch_deg),
           angle(&Orientation::roll_deg)}};
}

bool Trajectory::is_still() const {
  return std::ranges::all_of(keys, [&](const Key& key) { return key.pose == keys[0].pose; });
}

double turn_deg(const Stop& from, const Stop& to) {
  const auto turn = [](const Orientation& a, const Orientation& b) {
    return std::abs(a.yaw_deg - b.yaw_deg) + std::abs(a.pitch_deg - b.pitch_deg) +
           std::abs(a.roll_deg - b.roll_deg);
  };
  return max(turn(from.source.orientation, to.source.orientation),
             turn(from.receiver.orientation, to.receiver.orientation));
}

Motion::Motion(const Trajectory& source, const Trajectory& receiver, std::int64_t samples,
               const Response& response)
    : by_arrival(!receiver.is_still()) {
  const bool both = by_arrival && !source.is_still();
  const auto flight_s = [&](double emitted_s, double heard_s) {
    return both ? norm(source.at(emitted_s).position - receiver.at(heard_s).position) /
                      response.speed_m_s
                : 0;
  };
  const auto heard_at = [&](double emitted_s) {
    return settled(emitted_s,
                   [&](double heard_s) { return emitted_s + flight_s(emitted_s, heard_s); });
  };
  const auto stop_at = [&](double time_s) {
    const double emitted_s =
        settled(time_s, [&](double guess_s) { return time_s - flight_s(guess_s, time_s); });
    return Stop{source.at(emitted_s), receiver.at(time_s), time_s * response.sample_rate};
  };
  stops = {stop_at(0)};
  if (!by_arrival && source.is_still()) return;

  const double end_s = heard_at(static_cast<double>(samples) / response.sample_rate);
  std::vector<double> corners_s{end_s};
  for (const Trajectory::Key& key : source.keys) corners_s.push_back(heard_at(key.time_s));
  for (const Trajectory::Key& key : receiver.keys) corners_s.push_back(key.time_s);
  std::ranges::sort(corners_s);
  double start_s = 0;
  for (const double corner_s : corners_s) {
    const double leg_s = corner_s - start_s;
    if (leg_s * response.sample_rate < 1e-3 || corner_s > end_s) continue;
    const Stop from = stops.back(), to = stop_at(corner_s);
    const double speed_m_s = (norm(to.source.position - from.source.position) +
                              norm(to.receiver.position - from.receiver.position)) /
                             leg_s;
    const double usual_s = max(min(clamp(kUsualStepM / speed_m_s, kShortestStepS, kLongestStepS),
                                   max(kStepDeg * leg_s / turn_deg(from, to), kShortestTurnS)),
                               end_s / kMostUsualSteps);
    std::vector<double> reached_s;
    for (double gone_s = 0; gone_s < leg_s;) {
      const double near_s = kStepShare * nearest_m(stop_at(start_s + gone_s), response) / speed_m_s;
      reached_s.push_back(gone_s += min(usual_s, near_s));
    }
    for (const double gone_s : reached_s)
      stops.push_back(stop_at(start_s + leg_s * gone_s / reached_s.back()));
    start_s = corner_s;
  }
}

}  // namespace echofield::sim
