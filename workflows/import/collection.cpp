#include "workflows/import/collection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "io/mesh/mesh.hpp"
#include "io/mesh/ply.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxDepth = 4;
constexpr std::size_t kMaxPointsBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxSceneResponses = 20'000'000;

[[noreturn]] void refuse(const fs::path& path, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", path.string(), cause));
}

/// Calls `visit(entry, name)` for what is not hidden, until it returns false.
template <class Visit>
void for_each_entry(const fs::path& folder, const Visit& visit) {
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename().string();
    if (!name.starts_with('.') && !visit(*at, name)) return;
  }
  if (error) refuse(folder, error.message());
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Removes `prefix` and the number after it from the text.
std::optional<std::int64_t> take_number(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return {};
  text.remove_prefix(prefix.size());
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return {};
  text.remove_prefix(end - text.data());
  return number;
}

/// A source's number, then a receiver's.
using Pair = std::pair<std::int64_t, std::int64_t>;

const char* file_pattern(Origin origin) {
  return origin == Origin::mras ? "ir_T#0_L#RECEIVER_S#SOURCE.wav" : "RECEIVER_SOURCE.wav";
}

std::optional<Pair> pair_in(Origin origin, const std::string& file_name) {
  const std::string lower = io::lower_case(file_name);
  std::string_view rest = lower;
  const auto receiver = take_number(rest, origin == Origin::mras ? "ir_t#0_l#" : "");
  const auto source = take_number(rest, origin == Origin::mras ? "_s#" : "_");
  if (!receiver || !source || rest != ".wav") return {};
  return Pair{*source, *receiver};
}

/// What a walk through the folders comes upon.
struct Finds {
  std::vector<fs::path> mras;
  std::vector<fs::path> soundspaces;            ///< folders of responses
  std::multimap<std::string, fs::path> points;  ///< by scene
  std::multimap<std::string, fs::path> meshes;
  bool binaural = false;

  void walk(const fs::path& folder, int depth) {
    const std::string name = folder.filename().string();
    if (name == "binaural_rirs" || is_there(folder / "270")) {
      binaural = true;
      return;
    }
    for (const char* mark : {"combined.obj", "sources.txt", "listeners.txt"}) {
      if (is_there(folder / mark)) return mras.push_back(folder);
    }
    if (is_there(folder / "points.txt")) points.emplace(name, folder / "points.txt");
    if (is_there(folder / "mesh.ply")) meshes.emplace(name, folder / "mesh.ply");
    std::vector<fs::path> below;
    bool has_responses = false;
    for_each_entry(folder, [&](const fs::directory_entry& entry, const std::string& file) {
      std::error_code ignored;
      if (entry.is_directory(ignored)) below.push_back(entry.path());
      has_responses = pair_in(Origin::soundspaces, file).has_value();
      return !has_responses;
    });
    if (has_responses) return soundspaces.push_back(folder);
    if (depth == kMaxDepth) return;
    std::ranges::sort(below);
    for (const fs::path& path : below) walk(path, depth + 1);
  }
};

void add_mras_scene(const fs::path& folder, Collection& collection) {
  const ForeignScene scene{folder.filename().string(), folder / "outputs", folder / "combined.obj",
                           folder / "sources.txt", folder / "listeners.txt"};
  for (const fs::path& path : {scene.responses, scene.mesh, scene.sources, scene.receivers}) {
    if (is_there(path)) continue;
    collection.warnings.push_back(fmt::format("{}: the scene is left out: it has no {}",
                                              folder.string(), path.filename().string()));
    return;
  }
  collection.scenes.push_back(scene);
}

ForeignScene soundspaces_scene(const fs::path& responses, const Finds& finds,
                               const std::optional<fs::path>& meshes) {
  const fs::path folder = responses.filename() == "irs" ? responses.parent_path() : responses;
  const std::string name = folder.filename().string();
  // The project's own layout is DATA/KIND/replica/SCENE.
  const fs::path set = folder.parent_path().filename();
  const fs::path data = folder.parent_path().parent_path().parent_path();
  const auto find = [&](const char* file, const char* kind, const auto& found, const char* advice) {
    for (const fs::path& path : {folder / file, data / kind / set / name / file}) {
      if (is_there(path)) return path;
    }
    if (found.count(name) == 1) return found.find(name)->second;
    refuse(folder, fmt::format("the scene has no {} here, or in {}{}", file,
                               (data / kind / set / name).string(), advice));
  };
  const fs::path points = find("points.txt", "metadata", finds.points, "");
  const fs::path mesh = meshes ? *meshes / name / "mesh.ply"
                               : find("mesh.ply", "scene_datasets", finds.meshes,
                                      "; give Replica's folder with --meshes");
  return {name, responses, mesh, points, points};
}

/// Lines are "number x y z", or in MRAS "line name_number x y z".
std::map<std::int64_t, Vec3d> read_points(Origin origin, const fs::path& path) {
  const std::size_t columns = origin == Origin::mras ? 5 : 4;
  std::map<std::int64_t, Vec3d> points;
  std::istringstream lines(io::read_text(path, kMaxPointsBytes));
  std::size_t line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    const auto fail = [&](const std::string& cause) {
      throw InputError(fmt::format("{}:{}: {}", path.string(), line_number, cause));
    };
    std::vector<std::string> words;
    std::istringstream stream(line);
    for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
    if (words.empty()) continue;
    if (words.size() != columns) {
      fail(fmt::format("the line is {}; it must be like \"{}\", with spaces or tabs",
                       io::quote(line),
                       origin == Origin::mras ? "4 listener_4 8.75 2.75 1.5" : "4 1.5 -2.0 0.1"));
    }
    const std::string& label = words[columns - 4];
    const auto number = io::parse_number(label.substr(label.rfind('_') + 1));
    if (!number || *number < 0 || *number > 4e9 || *number != std::floor(*number)) {
      fail(fmt::format("{} does not end in a point's number", io::quote(label)));
    }
    const auto metres = [&](std::size_t axis) {
      const std::string& word = words[columns - 3 + axis];
      const auto value = io::parse_number(word);
      if (!value || std::abs(*value) > 1e9) {
        fail(fmt::format("the coordinate {} is not a finite number{}", io::quote(word),
                         word.find(',') != word.npos ? " with a decimal point" : ""));
      }
      return value.value();
    };
    const Vec3d point{metres(0), metres(1), metres(2)};
    if (!points.emplace(static_cast<std::int64_t>(number.value()), point).second) {
      fail(fmt::format("point {} is listed twice", number.value()));
    }
  }
  return points;
}

std::map<Pair, std::string> find_responses(Origin origin, const fs::path& folder,
                                           std::vector<std::string>& warnings) {
  std::map<Pair, std::string> files;
  std::set<std::string> odd;
  for_each_entry(folder, [&](const fs::directory_entry&, const std::string& name) {
    if (const auto pair = pair_in(origin, name)) {
      const auto [other, added] = files.emplace(*pair, name);
      if (!added) {
        refuse(folder, fmt::format("{} and {} name the same response; remove one",
                                   std::min(other->second, name), std::max(other->second, name)));
      }
    } else if (io::lower_case(name).ends_with(".wav")) {
      odd.insert(name);
    }
    return true;
  });
  if (!odd.empty()) {
    warnings.push_back(fmt::format("{}: {} left out, such as {}: the name is not like {}",
                                   folder.string(), counted(std::ssize(odd), "file"),
                                   io::quote(*odd.begin()), file_pattern(origin)));
  }
  return files;
}

}  // namespace

std::string_view origin_name(Origin origin) {
  return origin == Origin::mras ? "MRAS" : "SoundSpaces";
}

Collection find_collection(const fs::path& folder, const std::optional<fs::path>& meshes) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  if (error) refuse(folder, error.message());
  if (!fs::is_directory(root, error)) refuse(folder, "it is not a folder; unpack archives first");
  Finds finds;
  finds.walk(root, 0);
  if (!finds.mras.empty() && !finds.soundspaces.empty()) {
    refuse(folder, fmt::format("it holds both MRAS ({}) and SoundSpaces ({}); import each alone",
                               finds.mras[0].string(), finds.soundspaces[0].string()));
  }

  Collection collection;
  collection.origin = finds.mras.empty() ? Origin::soundspaces : Origin::mras;
  for (const fs::path& path : finds.mras) add_mras_scene(path, collection);
  for (const fs::path& path : finds.soundspaces) {
    collection.scenes.push_back(soundspaces_scene(path, finds, meshes));
  }
  if (collection.scenes.empty()) {
    if (!collection.warnings.empty()) throw InputError(collection.warnings.front());
    refuse(folder, finds.binaural
                       ? "it holds binaural responses; import SoundSpaces' ambisonic ones"
                       : "it holds neither MRAS scenes (combined.obj, sources.txt, listeners.txt "
                         "and outputs/) nor SoundSpaces scenes (RECEIVER_SOURCE.wav)");
  }
  std::ranges::stable_sort(collection.scenes, [](const auto& a, const auto& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  return collection;
}

SceneFiles list_files(Origin origin, const ForeignScene& scene) {
  SceneFiles listed;
  const std::map<Pair, std::string> files =
      find_responses(origin, scene.responses, listed.warnings);
  // Each point's place among those that have responses.
  const auto keep = [&](std::int64_t Pair::*end, const char* what, const fs::path& list,
                        std::vector<Vec3d>& kept, std::vector<std::string>& names) {
    const std::map<std::int64_t, Vec3d> points = read_points(origin, list);
    std::map<std::int64_t, std::size_t> places;
    for (const auto& [pair, name] : files) {
      places.emplace(pair.*end, 0);
      if (points.contains(pair.*end)) continue;
      refuse(scene.responses / name,
             fmt::format("{} does not list its {}, number {}", list.string(), what, pair.*end));
    }
    for (auto& [number, place] : places) {
      place = kept.size();
      kept.push_back(points.at(number));
      names.push_back(std::to_string(number));
    }
    if (!files.empty() && kept.size() < points.size()) {
      listed.warnings.push_back(fmt::format("{}: {} left out for want of any response",
                                            list.string(),
                                            counted(std::ssize(points) - std::ssize(kept), what)));
    }
    return places;
  };
  const auto sources =
      keep(&Pair::first, "source", scene.sources, listed.sources, listed.source_names);
  const auto receivers =
      keep(&Pair::second, "receiver", scene.receivers, listed.receivers, listed.receiver_names);
  if (sources.size() * receivers.size() > kMaxSceneResponses) {
    refuse(scene.responses,
           fmt::format("its sources and receivers make more than {} pairs, the limit",
                       kMaxSceneResponses));
  }
  listed.files.resize(sources.size() * receivers.size());
  for (const auto& [pair, name] : files) {
    listed.files[sources.at(pair.first) * receivers.size() + receivers.at(pair.second)] = name;
  }
  return listed;
}

sim::Mesh read_foreign_mesh(Origin origin, const ForeignScene& scene) {
  return origin == Origin::mras ? io::read_mesh(scene.mesh) : io::read_ply(scene.mesh).mesh;
}

}  // namespace echofield::workflows
