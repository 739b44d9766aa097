#include "sim/motion/tracks.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "sim/echogram/layout.hpp"

namespace echofield::sim {
namespace {

/// From the shortest to the longest.
std::vector<TrackedPath> paths_of(std::span<const std::uint8_t> echogram, const Axes<double>& axes,
                                  const Response& response) {
  const EchogramView view{echogram.data()};
  const double end_s =
      static_cast<double>(response_length(echogram, response)) / response.sample_rate;
  std::vector<TrackedPath> paths;
  for (const StoredPath& path : std::span(view.paths(), view.header().paths)) {
    const double delay_s = path.delay_ms / 1000.0;
    if (delay_s >= end_s) continue;
    paths.push_back({sqrt(path.levels.energy()), normalized(axes.own(path.from().as<double>())),
                     delay_s * response.speed_m_s, path.reflections,
                     path.from().as<double>() * (delay_s * response.speed_m_s)});
  }
  std::ranges::sort(paths, {}, &TrackedPath::length_m);
  return paths;
}

/// For the rounding of an echogram, and for points that the tracer moves off a surface.
double slack_m(const TrackedPath& path) { return 0.002 + 2e-4 * path.length_m; }

struct Step {
  Vec3d of_receiver_m;
  double of_source_m;

  double length_m() const { return norm(of_receiver_m) + of_source_m; }
};

/// How badly two paths fit being one; nothing if they cannot be.
///
/// Mirrors keep distances, so every image moves just as far as the source does. A path round an
/// edge has no image, and need only keep its rough direction.
std::optional<double> misfit_m(const TrackedPath& a, const TrackedPath& b, const Step& step) {
  constexpr double kLeastCosine = 0.7;
  if (a.reflections != b.reflections) return {};
  const double misfit =
      std::abs(norm(step.of_receiver_m + b.offset_m - a.offset_m) - step.of_source_m);
  const bool fits =
      misfit < step.length_m() / 4 + slack_m(a) ||
      (a.reflections == 0 && dot(a.offset_m, b.offset_m) > kLeastCosine * a.length_m * b.length_m);
  return fits ? std::optional(misfit) : std::nullopt;
}

/// Pairs the paths of two stops, the best fits first.
void link_paths(std::vector<TrackedPath>& earlier, std::vector<TrackedPath>& later,
                const Step& step) {
  std::vector<std::tuple<double, int, int>> candidates;
  for (int i = 0; i < std::ssize(earlier); ++i) {
    const TrackedPath& path = earlier[i];
    const double reach_m = step.length_m() + slack_m(path);
    auto other =
        std::ranges::lower_bound(later, path.length_m - reach_m, {}, &TrackedPath::length_m);
    for (; other != later.end() && other->length_m <= path.length_m + reach_m; ++other) {
      if (const auto misfit = misfit_m(path, *other, step))
        candidates.emplace_back(*misfit, i, static_cast<int>(other - later.begin()));
    }
  }
  std::ranges::sort(candidates);
  for (const auto& [misfit, i, j] : candidates) {
    if (earlier[i].after != TrackedPath::kNone || later[j].before != TrackedPath::kNone) continue;
    earlier[i].after = j;
    later[j].before = i;
  }
}

}  // namespace

std::vector<std::vector<TrackedPath>> track_paths(const Motion& motion, const Echograms& echograms,
                                                  const Response& response) {
  std::vector<std::vector<TrackedPath>> paths;
  for (std::size_t stop = 0; stop < motion.stops.size(); ++stop) {
    paths.push_back(
        paths_of(echograms[stop], motion.stops[stop].receiver.orientation.axes(), response));
    if (stop == 0) continue;
    link_paths(paths[stop - 1], paths[stop],
               {motion.stops[stop].receiver.position - motion.stops[stop - 1].receiver.position,
                motion.source_step_m(stop)});
  }
  return paths;
}

}  // namespace echofield::sim
