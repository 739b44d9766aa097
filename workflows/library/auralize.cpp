#include "workflows/library/auralize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/sound/sound.hpp"
#include "sim/core/error.hpp"
#include "sim/geometry/spaces.hpp"
#include "sim/motion/play.hpp"
#include "workflows/library/job/capsules.hpp"
#include "workflows/library/simulate/in_memory.hpp"
#include "workflows/library/simulate/trace_warnings.hpp"

namespace echofield::workflows {
namespace {

std::string point_words(Vec3d point) {
  return fmt::format("({:g}, {:g}, {:g})", point.x, point.y, point.z);
}

double distance_from_leg(Vec3d point, Vec3d start, Vec3d end) {
  const Vec3d leg = end - start;
  const double share = std::clamp(dot(point - start, leg) / (dot(leg, leg) + 1e-30), 0.0, 1.0);
  return norm(start + leg * share - point);
}

/// `fixed` is where the one that does not move stands.
void check_path(std::span<const Vec3d> path, Vec3d fixed, const sim::Geometry& geometry,
                const sim::Spaces& spaces) {
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (spaces.place(path[i]) != sim::Placement::inside)
      throw InputError(
          fmt::format("the path's point {} is not inside the room", point_words(path[i])));
    if (i == 0) continue;
    if (path[i - 1] != path[i] && !geometry.visible(path[i - 1], path[i]))
      throw InputError(fmt::format("the path goes through a surface between {} and {}",
                                   point_words(path[i - 1]), point_words(path[i])));
    if (distance_from_leg(fixed, path[i - 1], path[i]) < sim::kMinSeparationM * (1 - 1e-9))
      throw InputError("the path brings the source and the receiver within 1 cm of each other");
  }
}

void check_speed(std::span<const Vec3d> path, double samples, const sim::Response& response) {
  const double length_m = sim::length_along(path), seconds = samples / response.sample_rate;
  const double limit_m_s = sim::kMaxMachNumber * response.speed_m_s;
  if (length_m <= limit_m_s * seconds) return;
  throw InputError(
      fmt::format("the path is {:.4g} m long and the sound lasts {:.4g} s, which makes {:.0f} m/s; "
                  "the limit is {:.0f} m/s, half the speed of sound",
                  length_m, seconds, length_m / seconds, limit_m_s));
}

std::shared_ptr<const sim::Scene> chosen_scene(const Job& job, const Performance& performance) {
  const auto check = [&](std::int64_t number, std::int64_t count, const char* thing) {
    if (number >= count)
      throw InputError(
          fmt::format("there is no {} {}: the job has {}, counted from 0", thing, number, count));
  };
  check(performance.scene, job.scene_count(), "scene");
  std::shared_ptr<const sim::Scene> scene = job.scene(performance.scene);
  check(performance.source, std::ssize(scene->sources), "source");
  check(performance.receiver, std::ssize(scene->receivers), "receiver");
  return scene;
}

sim::Motion motion_of(const Performance& performance, const sim::Scene& scene, double samples,
                      const sim::Response& response) {
  const Vec3d source = scene.sources[performance.source];
  const Vec3d receiver = scene.receivers[performance.receiver];
  sim::Motion motion{{{performance.receiver_moves ? receiver : source, 0}},
                     performance.receiver_moves ? source : receiver,
                     performance.receiver_moves,
                     scene.orientation(performance.receiver)};
  if (performance.path.empty()) return motion;
  const sim::Geometry geometry(scene.mesh);
  check_path(performance.path, motion.fixed, geometry,
             sim::Spaces(geometry, std::array{source, receiver}));
  check_speed(performance.path, samples, response);
  motion.follow(performance.path, samples, response);
  for (std::size_t i = 0; motion.receiver_moves && i < motion.stops.size(); ++i)
    check_capsules(geometry, response, motion.stops[i].position, motion.orientation, "the path");
  return motion;
}

/// The room, with a source or a receiver at each stop.
sim::Scene staged_scene(const sim::Scene& whole, const sim::Motion& motion,
                        const sim::Orientation& source_orientation) {
  sim::Scene scene{whole.mesh, whole.materials, {motion.fixed}, {}};
  for (const sim::Stop& stop : motion.stops) scene.receivers.push_back(stop.position);
  if (!motion.receiver_moves) std::swap(scene.sources, scene.receivers);
  scene.orientations.assign(scene.receivers.size(), motion.orientation);
  scene.source_orientations.assign(scene.sources.size(), source_orientation);
  return scene;
}

void check_size(std::int64_t length, const sim::Response& response) {
  if (response.channels() * length > io::kMaxSoundSamples)
    throw InputError(
        fmt::format("the result would have more than {} samples, the limit", io::kMaxSoundSamples));
}

}  // namespace

Auralization auralize(const Job& job, const Performance& performance, std::span<const float> dry) {
  const sim::Response& response = job.settings().response;
  check_size(std::ssize(dry), response);
  const std::shared_ptr<const sim::Scene> whole = chosen_scene(job, performance);
  const sim::Motion motion =
      motion_of(performance, *whole, static_cast<double>(dry.size()), response);
  const InMemoryDataset held = simulate_in_memory(
      job.settings(), staged_scene(*whole, motion, whole->source_orientation(performance.source)));
  check_size(sim::played_length(std::ssize(dry), held.echograms, response), response);
  return {sim::play(dry, motion, held.echograms, response),
          warnings_of(job.warnings(), held.totals)};
}

}  // namespace echofield::workflows
