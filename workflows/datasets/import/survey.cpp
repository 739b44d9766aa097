#include "workflows/datasets/import/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "io/job/document.hpp"
#include "io/sound/sound.hpp"
#include "io/text/numbers.hpp"
#include "learn/train/split.hpp"
#include "sim/core/error.hpp"
#include "sim/core/random.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

struct SceneSurvey {
  std::size_t scene = 0;
  sim::SceneSize size{};
  std::uint64_t geometry = 0;
  std::uint64_t digest = 0;  ///< of its points, and its files' sizes and times
  int sample_rate = 0;       ///< of its first readable response; 0 if it has none
  std::size_t channels = 0;
};

/// Points and mesh in different frames would give maps of nothing.
void check_points(const ForeignScene& scene, const SceneFiles& files, const sim::Mesh& mesh) {
  const Bounds bounds = mesh.bounds();
  const auto is_outside = [&](Vec3d point) {
    for (int axis = 0; axis < 3; ++axis) {
      if (point[axis] < bounds.low[axis] || point[axis] > bounds.high[axis]) return true;
    }
    return false;
  };
  for (const auto& [points, list] :
       {std::pair(&files.sources, &scene.sources), std::pair(&files.receivers, &scene.receivers)}) {
    const auto outside = std::ranges::count_if(*points, is_outside);
    if (2 * outside <= std::ssize(*points)) continue;
    throw InputError(fmt::format(
        "{}: {} of {} lie outside the bounds of {}; both must be in metres with z up",
        list->string(), outside, io::counted(std::ssize(*points), "point"), scene.mesh.string()));
  }
}

std::uint64_t digest_of(const ForeignScene& scene, const SceneFiles& files) {
  Random digest(files.sources.size());
  for (const auto* points : {&files.sources, &files.receivers}) {
    for (const Vec3d& point : *points) {
      for (int axis = 0; axis < 3; ++axis) {
        digest = digest.stream(std::bit_cast<std::uint64_t>(point[axis]));
      }
    }
  }
  for (const std::string& name : files.files) {
    digest = digest.stream(name.size());
    if (name.empty()) continue;
    std::error_code ignored;
    const fs::path path = scene.responses / name;
    digest = digest.stream(fs::file_size(path, ignored))
                 .stream(fs::last_write_time(path, ignored).time_since_epoch().count());
  }
  return digest.key();
}

/// Adds its warnings to `notes`, and then the path of its first readable response.
SceneSurvey survey_scene(const Collection& collection, std::size_t index,
                         std::vector<std::string>& notes) {
  const ForeignScene& scene = collection.scenes[index];
  const SceneFiles files = list_files(collection.origin, scene);
  notes = files.warnings;
  SceneSurvey survey{.scene = index};
  std::string trouble = "it has no responses";
  for (const std::string& name : files.files) {
    if (name.empty()) continue;
    try {
      const io::Sound sound = io::read_sound(scene.responses / name);
      survey.sample_rate = sound.sample_rate;
      survey.channels = sound.channels.size();
      notes.push_back((scene.responses / name).string());
      break;
    } catch (const InputError& error) {
      trouble = fmt::format("none of its responses can be read ({})", error.what());
    }
  }
  if (survey.sample_rate == 0) {
    notes.push_back(
        fmt::format("{}: the scene is left out: {}", scene.responses.string(), trouble));
    return survey;
  }
  const sim::Mesh mesh = read_foreign_mesh(collection.origin, scene);
  check_points(scene, files, mesh);
  survey.size = {std::ssize(files.sources), std::ssize(files.receivers)};
  survey.geometry = learn::geometry_fingerprint(mesh);
  survey.digest = digest_of(scene, files);
  return survey;
}

void take_format(const SceneSurvey& first, const std::string& file, Channels channels,
                 ImportPlan& plan) {
  if (first.sample_rate < sim::kMinSampleRate || first.sample_rate > sim::kMaxSampleRate) {
    throw InputError(fmt::format("{}: its rate is {} Hz; it must be {} to {} Hz", file,
                                 first.sample_rate, sim::kMinSampleRate, sim::kMaxSampleRate));
  }
  if (channels == Channels::all && first.channels == 1) {
    throw InputError(fmt::format("{}: it is mono; leave out --ambisonic", file));
  }
  sim::Response& response = plan.provenance.settings.response;
  response.sample_rate = first.sample_rate;
  if (channels == Channels::all) {
    response.ambisonic_order =
        std::min(static_cast<int>(std::sqrt(first.channels)) - 1, sim::kMaxAmbisonicOrder);
  }
  plan.first_response = file;
}

std::string job_text(const ImportPlan& plan) {
  const sim::Response& response = plan.provenance.settings.response;
  std::string text =
      fmt::format("[import]\norigin = \"{}\"\nsample_rate = {}\nambisonic_order = {}\nscenes = [\n",
                  origin_name(plan.origin), response.sample_rate, response.ambisonic_order);
  for (const ForeignScene& scene : plan.scenes) {
    text += fmt::format("  {},\n", io::toml_string(scene.name));
  }
  return text + "]\n";
}

}  // namespace

ImportPlan plan_import(const Collection& collection, Channels channels, const Ranks& ranks) {
  // Each scene's notes travel as texts that end in a zero, and then an empty one.
  std::vector<char> text;
  const auto surveys =
      ranks.gather<SceneSurvey>(std::ssize(collection.scenes), [&](std::size_t i, auto& found) {
        std::vector<std::string> notes;
        found.push_back(survey_scene(collection, i, notes));
        notes.emplace_back();
        for (const std::string& note : notes)
          text.insert(text.end(), note.c_str(), note.c_str() + note.size() + 1);
      });
  text = ranks.allgather(text);

  ImportPlan plan;
  plan.origin = collection.origin;
  plan.warnings = collection.warnings;
  std::map<std::uint64_t, std::int64_t> geometries;
  Random fingerprint(0);
  const char* note = text.data();
  for (const SceneSurvey& survey : surveys) {
    for (; *note != '\0'; note += plan.warnings.back().size() + 1) plan.warnings.emplace_back(note);
    ++note;
    if (survey.sample_rate == 0) continue;
    const std::string file = plan.warnings.back();
    plan.warnings.pop_back();
    if (plan.scenes.empty()) take_format(survey, file, channels, plan);
    check_format(plan, file, survey.sample_rate, survey.channels);
    plan.scenes.push_back(collection.scenes[survey.scene]);
    plan.sizes.push_back(survey.size);
    plan.geometries.push_back(
        geometries.emplace(survey.geometry, std::ssize(geometries)).first->second);
    fingerprint = fingerprint.stream(survey.geometry).stream(survey.digest);
  }
  if (plan.scenes.empty()) throw InputError(plan.warnings.back());

  plan.provenance.job = job_text(plan);
  for (const char letter : plan.provenance.job) {
    fingerprint = fingerprint.stream(static_cast<unsigned char>(letter));
  }
  plan.provenance.fingerprint = fmt::format("{:016x}", fingerprint.key());
  plan.provenance.warnings = plan.warnings;
  plan.provenance.version = io::program_version();
  return plan;
}

void check_format(const ImportPlan& plan, const std::string& file, int sample_rate,
                  std::size_t channels) {
  const sim::Response& response = plan.provenance.settings.response;
  if (channels != 1 && channels != 4 && channels != 9 && channels != 16) {
    throw InputError(
        fmt::format("{}: it has {} channels, and so is neither mono nor ambisonic (4, 9 or 16)",
                    file, channels));
  }
  if (sample_rate != response.sample_rate) {
    throw InputError(fmt::format(
        "{}: its rate is {} Hz, but that of {} is {} Hz; a dataset has one rate, so resample it or "
        "import it apart",
        file, sample_rate, plan.first_response, response.sample_rate));
  }
  if (response.channels() > 1 && static_cast<int>(channels) != response.channels()) {
    throw InputError(
        fmt::format("{}: it has {}, but {} has {}; leave out --ambisonic, or import it apart", file,
                    io::counted(static_cast<std::int64_t>(channels), "channel"),
                    plan.first_response, response.channels()));
  }
}

}  // namespace echofield::workflows
