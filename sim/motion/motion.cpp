#include "sim/motion/motion.hpp"

namespace echofield::sim {
namespace {

/// A path appears or vanishes within one step, so steps are short, but last long enough not to
/// click.
constexpr double kUsualStepM = 0.1, kShortestStepS = 0.02, kLongestStepS = 1;
/// A way that would need more steps than this gets longer ones.
constexpr double kMostUsualSteps = 5000;
/// Of the distance to the microphone: its direction then turns by 3° at most.
constexpr double kStepShare = 0.05;

/// Where the mover would be on top of the other, or of a capsule.
std::vector<Vec3d> meeting_points(const Motion& motion, const Response& response) {
  std::vector<Vec3d> points{motion.fixed};
  for (const Capsule& capsule : response.capsules) {
    const Vec3d offset = motion.orientation.axes().in_room(capsule.position_m.as<double>());
    points.push_back(motion.receiver_moves ? motion.fixed - offset : motion.fixed + offset);
  }
  return points;
}

}  // namespace

double length_along(std::span<const Vec3d> corners) {
  double length_m = 0;
  for (std::size_t i = 1; i < corners.size(); ++i) length_m += norm(corners[i] - corners[i - 1]);
  return length_m;
}

void Motion::follow(std::span<const Vec3d> corners, double samples, const Response& response) {
  const double total_m = length_along(corners),
               speed_m_s = total_m * response.sample_rate / samples;
  const double usual_m =
      max(clamp(kUsualStepM, kShortestStepS * speed_m_s, kLongestStepS * speed_m_s),
          total_m / kMostUsualSteps);
  const std::vector<Vec3d> meetings = meeting_points(*this, response);
  const auto step_at = [&](Vec3d position) {
    double step_m = usual_m;
    for (const Vec3d& meeting : meetings)
      step_m = min(step_m, kStepShare * max(norm(position - meeting), kMinSeparationM));
    return step_m;
  };

  stops = {{corners[0], 0}};
  for (const Vec3d& corner : corners) {
    const Stop start = stops.back();
    const Vec3d leg = corner - start.position;
    const double leg_m = norm(leg);
    if (leg_m == 0) continue;
    std::vector<double> reached_m;
    for (double m = 0; m < leg_m;)
      reached_m.push_back(m += step_at(start.position + leg * (m / leg_m)));
    for (const double m : reached_m) {
      const double share = m / reached_m.back();
      stops.push_back(
          {start.position + leg * share, start.sample + samples * share * leg_m / total_m});
    }
    stops.back().position = corner;
  }
}

}  // namespace echofield::sim
