#include "workflows/tasks/heatmap/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "learn/train/split.hpp"
#include "sim/core/error.hpp"
#include "workflows/tasks/heatmap/examples.hpp"

namespace echofield::workflows {
namespace {

/// More would only make each validation slower.
constexpr std::size_t kMostValidationGeometries = 100;
constexpr std::size_t kMostValidationSources = 200;

[[noreturn]] void refuse_split(const std::string& names, std::size_t geometries, double share) {
  throw InputError(fmt::format(
      "{}: it has {} {}, and holding out {:g}% leaves none to train on; simulate more scenes (see "
      "the recipe demo), or give --hold-out 0",
      names, geometries, geometries == 1 ? "geometry" : "geometries", 100 * share));
}

bool has_many_receivers(const io::Dataset& dataset) {
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    if (dataset.entry(scene).receivers > 1) return true;
  }
  return false;
}

}  // namespace

void check_trainable(std::span<const io::Dataset> datasets, Split split) {
  for (const io::Dataset& dataset : datasets) {
    require_responses(dataset);
    if (datasets.size() == 1 && dataset.scene_count() == 1 && split.held_out > 0) {
      refuse_split(dataset.folder().string(), 1, split.held_out);
    }
    if (has_many_receivers(dataset)) continue;
    throw InputError(fmt::format(
        "{}: each scene has one receiver, and a heatmap needs many; give the job a receiver grid",
        dataset.folder().string()));
  }
}

Corpus split_corpus(std::span<const io::Dataset> datasets, Split split, const Ranks& ranks) {
  check_trainable(datasets, split);
  Corpus corpus;
  std::vector<std::vector<SceneOutline>> outlines;
  std::set<std::uint64_t> geometries;
  for (const io::Dataset& dataset : datasets) {
    const char* comma = outlines.empty() ? "" : ", ";
    corpus.names += comma + dataset.folder().string();
    for (const SceneOutline& outline : outlines.emplace_back(outline_scenes(dataset, ranks))) {
      geometries.insert(outline.room.fingerprint);
    }
  }

  const std::vector<std::uint64_t> seen =
      learn::training_geometries({geometries.begin(), geometries.end()}, split.held_out);
  if (seen.empty()) refuse_split(corpus.names, geometries.size(), split.held_out);
  const std::size_t validating =
      std::min(static_cast<std::size_t>(split.validation * static_cast<double>(seen.size())),
               kMostValidationGeometries);
  corpus.validation_geometries = static_cast<std::int64_t>(validating);
  corpus.held_out_geometries = std::ssize(geometries) - std::ssize(seen);

  std::vector<CorpusSource> validation;
  std::vector<learn::RoomKey> rooms;
  for (std::size_t index = 0; index < datasets.size(); ++index) {
    for (std::int64_t scene = 0; scene < datasets[index].scene_count(); ++scene) {
      const SceneOutline& outline = outlines[index][scene];
      if (!std::ranges::binary_search(seen, outline.room.fingerprint)) continue;
      rooms.push_back(outline.room);
      const bool trains = outline.room.fingerprint <= seen[seen.size() - validating - 1];
      if (trains)
        corpus.longest_side_m = std::max(corpus.longest_side_m, outline.grid.longest_side_m());
      for (std::int64_t source = 0; source < datasets[index].entry(scene).sources; ++source) {
        (trains ? corpus.training : validation)
            .push_back({&datasets[index], scene, source, outline.grid});
      }
    }
  }
  corpus.seen_rooms = learn::SeenRooms(rooms);
  const std::size_t kept = std::min(validation.size(), kMostValidationSources);
  for (std::size_t i = 0; i < kept; ++i)
    corpus.validation.push_back(validation[i * validation.size() / kept]);
  return corpus;
}

}  // namespace echofield::workflows
