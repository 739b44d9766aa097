#include "workflows/datasets/import/collection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "io/mesh/mesh.hpp"
#include "io/mesh/ply.hpp"
#include "io/text/faults.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "workflows/datasets/import/walk.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPointsBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxSceneResponses = 20'000'000;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void add_mras_scene(const fs::path& folder, const std::map<std::string, fs::path>& named,
                    Collection& collection) {
  for (const char* name : {"outputs", "combined.obj", "sources.txt", "listeners.txt"}) {
    if (named.contains(name)) continue;
    collection.warnings.push_back(
        fmt::format("{}: the scene is left out: it has no {}", folder.string(), name));
    return;
  }
  ForeignScene scene{folder.filename().string(), named.at("outputs"), named.at("combined.obj"),
                     named.at("sources.txt"), named.at("listeners.txt")};
  if (const auto file = named.find(kSceneNumberFile); file != named.end())
    std::ifstream(file->second) >> scene.number.emplace();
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
    io::fail(folder, fmt::format("the scene has no {} here, or in {}{}", file,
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
  for_each_entry(folder, [&](const fs::directory_entry& entry, const std::string& name) {
    std::error_code ignored;
    if (const auto pair = pair_in(origin, name)) {
      const auto [other, added] = files.emplace(*pair, name);
      if (!added) {
        io::fail(folder, fmt::format("{} and {} name the same response; remove one",
                                     std::min(other->second, name), std::max(other->second, name)));
      }
    } else if (is_sound_name(name) || (origin == Origin::mras && entry.is_directory(ignored))) {
      odd.insert(name);
    }
  });
  if (!odd.empty()) {
    warnings.push_back(fmt::format("{}: {} left out, such as {}: the name is not like {}",
                                   folder.string(), io::counted(std::ssize(odd), "file"),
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
  if (error) io::fail(folder, error.message());
  if (!fs::is_directory(root, error)) io::fail(folder, "it is not a folder; unpack archives first");
  const Finds finds = walk_folders(root);
  if (!finds.mras.empty() && !finds.soundspaces.empty()) {
    io::fail(folder,
             fmt::format("it holds both MRAS ({}) and SoundSpaces ({}); import each alone",
                         finds.mras.begin()->first.string(), finds.soundspaces[0].string()));
  }

  Collection collection;
  collection.origin = finds.mras.empty() ? Origin::soundspaces : Origin::mras;
  for (const auto& [path, named] : finds.mras) add_mras_scene(path, named, collection);
  for (const fs::path& path : finds.soundspaces) {
    collection.scenes.push_back(soundspaces_scene(path, finds, meshes));
  }
  if (collection.scenes.empty()) {
    if (!collection.warnings.empty()) throw InputError(collection.warnings.front());
    const std::string hint = finds.warnings.empty() ? "" : "\n" + finds.warnings.front();
    io::fail(folder, finds.binaural
                         ? "it holds binaural responses; import SoundSpaces' ambisonic ones"
                         : "it holds neither MRAS scenes (combined.obj, sources.txt, listeners.txt "
                           "and outputs/) nor SoundSpaces scenes (RECEIVER_SOURCE.wav)" +
                               hint);
  }
  std::ranges::stable_sort(collection.scenes, [](const auto& a, const auto& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  if (std::ranges::all_of(collection.scenes,
                          [](const auto& scene) { return scene.number.has_value(); }))
    std::ranges::stable_sort(collection.scenes, {}, &ForeignScene::number);
  collection.warnings.insert(collection.warnings.begin(), finds.warnings.begin(),
                             finds.warnings.end());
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
      io::fail(scene.responses / name,
               fmt::format("{} does not list its {}, number {}", list.string(), what, pair.*end));
    }
    for (auto& [number, place] : places) {
      place = kept.size();
      kept.push_back(points.at(number));
      names.push_back(std::to_string(number));
    }
    if (!files.empty() && kept.size() < points.size()) {
      listed.warnings.push_back(
          fmt::format("{}: {} left out for want of any response", list.string(),
                      io::counted(std::ssize(points) - std::ssize(kept), what)));
    }
    return places;
  };
  const auto sources =
      keep(&Pair::first, "source", scene.sources, listed.sources, listed.source_names);
  const auto receivers =
      keep(&Pair::second, "receiver", scene.receivers, listed.receivers, listed.receiver_names);
  if (sources.size() * receivers.size() > kMaxSceneResponses) {
    io::fail(scene.responses,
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
