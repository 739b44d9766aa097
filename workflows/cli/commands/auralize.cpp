#include "workflows/library/auralize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/sound/resample.hpp"
#include "io/sound/sound.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"

namespace echofield::workflows {
namespace {

Performance performance_of(const Arguments& arguments) {
  constexpr std::int64_t kMost = 1'000'000;
  const std::string moving = arguments.choice("moving", {"source", "receiver"});
  Performance performance{
      arguments.integer("scene", 0, kMost), arguments.integer("source", 0, kMost),
      arguments.integer("receiver", 0, kMost), arguments.points("path"), moving == "receiver"};
  if (performance.path.size() == 1)
    throw InputError("a path needs two points or more; repeat --path");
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
  const Performance performance = performance_of(arguments);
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
  Auralization result = auralize(job, performance, dry);
  print_warnings(result.warnings);
  std::vector<float>& wet = result.samples;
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
    .summary = "Play a dry sound in a job's room, from a fixed source or along a path",
    .details = "The result has the job's format and the sound's sample rate. It replaces no file.",
    .operands = {{"JOB", "a job file, or a recipe's name"},
                 {"SOUND", "a sound file; its channels are mixed"}},
    .options = {{"output,o", "FILE.wav", "the result", Times::once},
                {"path", "X,Y,Z", "a point that is passed; give two or more", Times::any},
                {"moving", "source|receiver", "which follows the path", Times::at_most_once,
                 "source"},
                {"scene", "N", "of a generator's, counted from 0", Times::at_most_once, "0"},
                {"source", "N", "of the scene's", Times::at_most_once, "0"},
                {"receiver", "N", "likewise", Times::at_most_once, "0"},
                {"keep-level", "", "do not turn down a result that goes past full scale"},
                {"set", "KEY=VALUE", "change a setting of the job; repeatable", Times::any}},
    .run = run_auralize,
});

}  // namespace
}  // namespace echofield::workflows
