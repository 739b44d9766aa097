#include "workflows/auralize/auralize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "io/sound/sound.hpp"
#include "sim/core/error.hpp"
#include "sim/echogram/layout.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/render/renderer.hpp"
#include "sim/scene/separation.hpp"
#include "sim/signal/convolver.hpp"
#include "workflows/simulate/in_memory.hpp"

namespace echofield::workflows {
namespace {

/// Two neighbours' direct sounds then cancel nowhere below 8 kHz.
constexpr double kStepM = 0.02;
constexpr std::int64_t kMostStops = 5000;
constexpr double kShortestFadeS = 0.005;

std::string point_words(Vec3d point) {
  return fmt::format("({:g}, {:g}, {:g})", point.x, point.y, point.z);
}

/// Evenly along the path, from end to end.
std::vector<Vec3d> stops_along(const std::vector<Vec3d>& path, const sim::Mesh& mesh,
                               double seconds) {
  const sim::Geometry geometry(mesh);
  const sim::Spaces spaces(geometry);
  std::vector<double> reached_m{0};
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (spaces.place(path[i]) != sim::Placement::inside)
      throw InputError(
          fmt::format("the path's point {} is not inside the room", point_words(path[i])));
    if (i == 0) continue;
    if (!geometry.visible(path[i - 1], path[i]))
      throw InputError(fmt::format("the path goes through a surface between {} and {}",
                                   point_words(path[i - 1]), point_words(path[i])));
    reached_m.push_back(reached_m.back() + norm(path[i] - path[i - 1]));
  }
  const auto gaps = static_cast<std::int64_t>(std::clamp<double>(
      std::min(std::ceil(reached_m.back() / kStepM), seconds / kShortestFadeS), 1, kMostStops - 1));
  std::vector<Vec3d> stops;
  for (std::int64_t i = 0, leg = 1; i <= gaps; ++i) {
    const double m = reached_m.back() * static_cast<double>(i) / static_cast<double>(gaps);
    while (leg + 1 < std::ssize(path) && reached_m[leg] < m) ++leg;
    const double share =
        (m - reached_m[leg - 1]) / std::max(reached_m[leg] - reached_m[leg - 1], 1e-12);
    stops.push_back(path[leg - 1] + (path[leg] - path[leg - 1]) * share);
  }
  return stops;
}

sim::Scene staged_scene(const Job& job, const Performance& performance, double seconds) {
  const auto check = [&](std::int64_t number, std::int64_t count, const char* thing) {
    if (number >= count)
      throw InputError(
          fmt::format("there is no {} {}: the job has {}, counted from 0", thing, number, count));
  };
  check(performance.scene, job.scene_count(), "scene");
  const std::shared_ptr<const sim::Scene> whole = job.scene(performance.scene);
  check(performance.source, std::ssize(whole->sources), "source");
  check(performance.receiver, std::ssize(whole->receivers), "receiver");
  sim::Scene scene{whole->mesh,
                   whole->materials,
                   {whole->sources[performance.source]},
                   {whole->receivers[performance.receiver]}};
  if (!performance.path.empty())
    (performance.receiver_moves ? scene.receivers : scene.sources) =
        stops_along(performance.path, scene.mesh, seconds);
  scene.orientations.assign(scene.receivers.size(), whole->orientation(performance.receiver));
  scene.source_orientations.assign(scene.sources.size(),
                                   whole->source_orientation(performance.source));
  if (!sim::pairs_too_close(scene.sources, scene.receivers).empty())
    throw InputError("the path brings the source and the receiver within 1 cm of each other");
  return scene;
}

/// With the same noise at every stop, a fade between tails keeps their level.
void share_noise(sim::Echograms& echograms) {
  constexpr std::size_t kSeed = offsetof(sim::EchogramHeader, seed);
  for (std::size_t row = 1; row < echograms.size(); ++row)
    std::memcpy(&echograms.bytes[echograms.offsets[row] + kSeed], &echograms.bytes[kSeed],
                sizeof(sim::EchogramHeader::seed));
}

/// Sums stretches of the dry sound, each through a response.
class Mix {
 public:
  Mix(std::span<const float> dry, int channels, std::int64_t taps, std::int64_t longest_stretch)
      : dry_(dry),
        channels_(channels),
        length_(std::ssize(dry) + taps - 1),
        convolve_(longest_stretch + taps) {
    if (channels * length_ > io::kMaxSoundSamples)
      throw InputError(fmt::format("the result would have more than {} samples, the limit",
                                   io::kMaxSoundSamples));
    wet_.resize(channels * length_);
  }

  /// `before` weighs the dry samples, and `after` the wet ones, by their numbers.
  template <class Before, class After>
  void add(std::int64_t first, std::int64_t end, std::span<const float> response,
           const Before& before, const After& after) {
    first = std::max<std::int64_t>(first, 0);
    std::vector<float> stretch;
    for (std::int64_t n = first; n < std::min(end, std::ssize(dry_)); ++n)
      stretch.push_back(dry_[n] * before(n));
    if (stretch.empty()) return;
    const std::vector<float> heard = convolve_(stretch, response, channels_);
    const std::int64_t count = std::ssize(heard) / channels_;
    for (std::int64_t n = 0; n < count; ++n) {
      const float weight = after(first + n);
      for (int channel = 0; channel < channels_ && weight != 0; ++channel)
        wet_[channel * length_ + first + n] += weight * heard[channel * count + n];
    }
  }

  std::vector<float> take() && { return std::move(wet_); }

 private:
  std::span<const float> dry_;
  int channels_;
  std::int64_t length_;
  sim::Convolver convolve_;
  std::vector<float> wet_;
};

}  // namespace

std::vector<float> auralize(const Job& job, const Performance& performance,
                            std::span<const float> dry) {
  const sim::Response& response = job.settings().response;
  const auto samples = static_cast<double>(dry.size());
  Held held = simulate_in_memory(job.settings(),
                                 staged_scene(job, performance, samples / response.sample_rate));
  share_noise(held.echograms);
  const std::int64_t stops = std::ssize(held.rows);
  std::int64_t taps = 1;
  for (std::int64_t stop = 0; stop < stops; ++stop)
    taps = std::max(taps, sim::response_length(held.echograms[stop], response));
  sim::Renderer renderer(response);
  const auto heard_at = [&](std::int64_t stop) {
    return renderer.render(held.echograms, stop, 1, {&held.rows[stop].orientation, 1});
  };
  const auto whole = [](std::int64_t) { return 1.0F; };

  if (stops == 1) {
    const std::int64_t block = std::max<std::int64_t>(taps, 4096);
    Mix mix(dry, response.channels(), taps, block);
    const std::span<const float> fixed = heard_at(0);
    for (std::int64_t first = 0; first < std::ssize(dry); first += block)
      mix.add(first, first + block, fixed, whole, whole);
    return std::move(mix).take();
  }

  // A source's sound keeps the response of where it was made; a receiver hears all through that of
  // where it is.
  const double hop = samples / static_cast<double>(stops - 1);
  const std::int64_t reach = std::llround(hop) + 1, past = performance.receiver_moves ? taps : 0;
  Mix mix(dry, response.channels(), taps, 2 * reach + past);
  for (std::int64_t stop = 0; stop < stops; ++stop) {
    const auto fade = [&](std::int64_t n) {
      return static_cast<float>(std::max(
          1 - std::abs(std::min(static_cast<double>(n), samples) / hop - static_cast<double>(stop)),
          0.0));
    };
    const std::int64_t middle = std::llround(hop * static_cast<double>(stop));
    if (performance.receiver_moves) {
      mix.add(middle - reach - past, middle + reach, heard_at(stop), whole, fade);
    } else {
      mix.add(middle - reach, middle + reach, heard_at(stop), fade, whole);
    }
  }
  return std::move(mix).take();
}

}  // namespace echofield::workflows
