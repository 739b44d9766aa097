#include "workflows/library/auralize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "io/sound/resample.hpp"
#include "io/sound/sound.hpp"
#include "io/staging/staged_file.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"

namespace echofield::workflows {
namespace {

std::int64_t chosen(const Arguments& arguments, const std::string& thing, std::int64_t count) {
  const std::int64_t number = arguments.integer(thing, 0, 1'000'000);
  if (number >= count)
    throw InputError(
        fmt::format("there is no {} {}: the job has {}, counted from 0", thing, number, count));
  return number;
}

sim::Trajectory::Key key_of(const std::string& option, const std::string& text,
                            const sim::Orientation& usual) {
  std::vector<double> numbers;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, ',');)
    numbers.push_back(io::parse_number(io::trim(part)).value_or(NAN));
  const std::size_t count = numbers.size();
  if (count < 4 || count > 7 ||
      std::ranges::any_of(numbers, [](double number) { return std::isnan(number); }))
    throw InputError(
        fmt::format("--{} is {}; it must be T,X,Y,Z, and then any of yaw, pitch and roll", option,
                    io::quote(text)));
  return {numbers[0],
          {{numbers[1], numbers[2], numbers[3]},
           {count > 4 ? numbers[4] : usual.yaw_deg, count > 5 ? numbers[5] : usual.pitch_deg,
            count > 6 ? numbers[6] : usual.roll_deg}}};
}

/// `role` is "source" or "receiver", and `pose` is where the job has it.
sim::Trajectory trajectory_of(const Arguments& arguments, const std::string& role,
                              const sim::Pose& pose, double seconds) {
  const std::string option = role + "-at";
  if (arguments.has("path") && arguments.choice("moving", {"source", "receiver"}) == role) {
    if (arguments.has(option))
      throw InputError(fmt::format("--path and --{} both move the {}; give one", option, role));
    const std::vector<Vec3d> corners = arguments.points("path");
    if (corners.size() == 1) throw InputError("a path needs two points or more; repeat --path");
    return sim::Trajectory::through(corners, seconds, pose.orientation);
  }
  sim::Trajectory path;
  for (const std::string& text : arguments.texts(option))
    path.keys.push_back(key_of(option, text, pose.orientation));
  if (path.keys.empty()) path.keys.push_back({0, pose});
  return path;
}

Performance performance_of(const Arguments& arguments, const sim::Scene& scene,
                           const sim::Response& response, double seconds) {
  arguments.choice("moving", {"source", "receiver"});
  const std::int64_t source = chosen(arguments, "source", std::ssize(scene.sources));
  const std::int64_t receiver = chosen(arguments, "receiver", std::ssize(scene.receivers));
  Performance performance{
      trajectory_of(arguments, "source", {scene.sources[source], scene.source_orientation(source)},
                    seconds),
      trajectory_of(arguments, "receiver", {scene.receivers[receiver], scene.orientation(receiver)},
                    seconds)};
  if (arguments.has("path") || arguments.has("source-at") || arguments.has("receiver-at")) {
    const sim::Geometry geometry(scene.mesh);
    performance.check(
        geometry,
        sim::Spaces(geometry, std::array{scene.sources[source], scene.receivers[receiver]}),
        response);
  }
  return performance;
}

std::vector<float> mixed_down(const io::Sound& sound) {
  std::vector<float> mono(sound.channels[0].size());
  for (const std::vector<float>& channel : sound.channels) {
    for (std::size_t n = 0; n < mono.size(); ++n)
      mono[n] += channel[n] / static_cast<float>(sound.channels.size());
  }
  return mono;
}

void run_auralize(const Call& call) {
  const Arguments& arguments = call.arguments;
  const io::Sound sound = io::read_sound(arguments.text("SOUND"));
  std::vector<std::string> changes = arguments.texts("set");
  changes.insert(changes.begin(), fmt::format("response.sample_rate={}",
                                              std::clamp(sound.sample_rate, sim::kMinSampleRate,
                                                         sim::kMaxSampleRate)));
  const Job job = Job::load(arguments.text("JOB"), changes);
  io::StagedFile staged(arguments.text("output"), io::Replaces::nothing());

  const sim::Response& response = job.settings().response;
  std::vector<float> dry = mixed_down(sound);
  if (sound.sample_rate != response.sample_rate)
    dry = io::resample(dry, sound.sample_rate, response.sample_rate);
  if (dry.empty())
    throw InputError(arguments.text("SOUND") + ": it is shorter than one sample of the result");
  const auto scene = job.scene(chosen(arguments, "scene", job.scene_count()));
  const Performance performance = performance_of(
      arguments, *scene, response, static_cast<double>(dry.size()) / response.sample_rate);
  Heard result = auralize(job.settings(), *scene, nullptr, performance, dry);
  print_warnings(job.warnings());
  print_warnings(result.warnings);
  std::vector<float>& wet = result.samples.values;
  const float peak =
      std::abs(std::ranges::max(wet, {}, [](float sample) { return std::abs(sample); }));
  const float gain = peak > 1 && !arguments.has("keep-level") ? 1 / peak : 1;
  for (float& sample : wet) sample *= gain;
  staged.write([&](const std::filesystem::path& path) {
    io::write_wav(path, wet, response.channels(), response.sample_rate);
  });
  fmt::print("{}: {}, {:.2f} s at {} Hz{}\n", arguments.text("output"), response.format_name(),
             static_cast<double>(wet.size()) / response.channels() / response.sample_rate,
             response.sample_rate,
             gain < 1
                 ? fmt::format(", turned down {:.1f} dB so as not to clip", -20 * std::log10(gain))
                 : "");
}

const Registration auralize_command({
    .name = "auralize",
    .summary = "Play a dry sound in a job's room, between ends that stand still or move",
    .details = "The result has the job's format and the sound's sample rate. It replaces no file.",
    .operands = {{"JOB", "a job file, or a recipe's name"},
                 {"SOUND", "a sound file; its channels are mixed"}},
    .options = {{"output,o", "FILE.wav", "the result", Times::once},
                {"path", "X,Y,Z", "a point that is passed; give two or more", Times::any},
                {"moving", "source|receiver", "which follows the path", Times::at_most_once,
                 "source"},
                {"source-at", "T,X,Y,Z[,YAW,PITCH,ROLL]",
                 "its pose at a time in seconds; repeatable", Times::any},
                {"receiver-at", "T,X,Y,Z[,YAW,PITCH,ROLL]", "likewise", Times::any},
                {"scene", "N", "of a generator's, counted from 0", Times::at_most_once, "0"},
                {"source", "N", "of the scene's", Times::at_most_once, "0"},
                {"receiver", "N", "likewise", Times::at_most_once, "0"},
                {"keep-level", "", "do not turn down a result that goes past full scale"},
                {"set", "KEY=VALUE", "change a setting of the job; repeatable", Times::any}},
    .run = run_auralize,
});

}  // namespace
}  // namespace echofield::workflows
